#!/usr/bin/env bash
# cluster.sh COMMAND...: runs the command beside a Slurm cluster of two nodes, with two dummy GPUs each.
# The daemons get a network and a process table of their own, so they meet nobody and none outlives the command.
set -euo pipefail

if [[ $$ != 1 ]]; then
  root=()
  ((EUID == 0)) || root=(sudo)
  exec "${root[@]}" unshare --net --pid --mount-proc --kill-child "$0" "$@"
fi

PATH=$PATH:/usr/sbin
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chmod 755 "$home"

ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, Slurm's name look-up fails

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --seed-file "$home/munge.seed" &>"$home/munge.log" &

for gpu in {1,2}-{0,1}; do mknod "$home/gpu$gpu" c 1 3; done
printf "NodeName=node%s Name=gpu File=$home/gpu%s-[0-1]\n" 1 1 2 2 >"$home/gres.conf"

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=batchfit
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool-%n
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node[1-2] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=2 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
CONF

until [[ -S $home/munge.socket ]] || ((SECONDS > 30)); do sleep 0.1; done
slurmctld -D &>"$home/slurmctld.log" &
for node in node1 node2; do slurmd -D -N "$node" &>"$home/$node.log" & done
until [[ $(sinfo --noheader --format '%D %t' 2>/dev/null) == "2 idle" ]]; do
  if ((SECONDS > 60)); then
    tail "$home"/*.log >&2
    echo "cluster.sh: Slurm did not start" >&2
    exit 1
  fi
  sleep 0.2
done

"$@"
