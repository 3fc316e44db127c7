#!/usr/bin/env bats
# shellcheck disable=SC1003,SC2016,SC2154
# --each and --export.

load ../../searching

# Under 100 MiB: FIXED, and then UNIT for each unit of the value.
GRID=(--each 'FIXED=20M,40M' --each 'UNIT=2,4' --let 'SIZE=UNIT*BATCH')
PROGRAM=(actor need '{FIXED}' need '{SIZE}M')
ANSWERS=$'20M\t2\t40\n20M\t4\t20\n40M\t2\t30\n40M\t4\t15'

@test "every combination gets a tab-separated line, and the summary is an aligned table" {
  search "${GRID[@]}" -- "${PROGRAM[@]}"
  assert_answer "$ANSWERS"
  assert_said $'\n  FIXED  UNIT    BATCH       peak     budget  trials\n  20M    2          40    100 MiB    100 MiB'
  assert_said 'proven, simulated'
  refute_said warning
}

@test "each cell is proven by its own trials, on every card, and later cells need fewer" {
  run -0 --separate-stderr bf-run --simulate --gpu t4,l4 --json --each FIXED=1G,2G --each UNIT=20,40,80 \
    --let 'SIZE=UNIT*BATCH' -- "${PROGRAM[@]}"
  jq -s . <<<"$output" >cells.json
  assert_json cells.json 'length == 12 and all(.proven and .last_fit.value == .value and .first_failure.value == .value + 1)'
  assert_json cells.json '.[3] | .settings == {FIXED: "1G", UNIT: "40"} and .gpu == "l4"'
  assert_json cells.json '.[3].command_line | test(" FIXED=1G UNIT=40 actor need 1G need [0-9]+M$")'
  assert_json cells.json 'map(.trials | length) | add <= 3.5 * 12 and .[-2:] == [2, 2]'
}

@test "values stay text, in words, variables and templates, and an empty one leaves its word out" {
  echo '{V}' >in
  search --allow-overwrite --max 1 --json --each 'V=a\,b,,007,<> {V} $x\n,c\\' --template in:out -- \
    sh -c 'echo "$#|$V|$(cat out)|$*" >>seen; actor need <>M' sh '{V}' 'x{V}'
  assert_success
  assert_equal "$(jq -r .settings.V <<<"$output")" $'a,b\n\n007\n<> {V} $x\\n\nc\\'
  assert_equal "$(head -3 seen)" $'2|a,b|a,b|a,b xa,b\n1|||x\n2|007|007|007 x007'
  assert_regex "$(sed -n 4p seen)" '^2\|<> \{V\} \$x'
}

@test "a well-known batch flag is still found, and --dry-run shows each combination" {
  search -n --each 'CKPT=,--ckpt' -- train --batch-size 8 '{CKPT}'
  assert_answer $'CKPT=\'\' train --batch-size 8\nCKPT=--ckpt train --batch-size 8 --ckpt'
}

@test "a cell that fails or cannot start says so, and the rest go on" {
  search --each 'P=false,no-such-program,actor' -- '{P}' need '<>M'
  assert_failure 3
  assert_output $'false\t-\nno-such-program\t-\nactor\t100'
  assert_said 'P=false: no answer, since the command failed'
  assert_regex "$stderr" $'P=no-such-program: [^\n]*no-such-program'
}

@test "nothing fitting in a cell is success, unless that is so in all" {
  search --each 'FIXED=200M,20M' -- actor need '{FIXED}' need '<>M'
  assert_answer $'200M\t-\n20M\t80'
  assert_said 'nothing fits'
  search --each 'FIXED=200M,300M' -- actor need '{FIXED}' need '<>M'
  assert_failure 1
}

@test "a terminal gets one aligned table, and the running cell on the live line" {
  TERM=xterm run -0 script -qec "bf-run --simulate --budget 100M --min 100 --max 101 --each 'W=长长,,a' -- actor need '<>M' sleep 150" /dev/null
  assert_output --regexp $'\r\\(none\\)  trial 1 at 10[01]'
  assert_equal "$(sed $'s/\r$//; s/.*\033\\[K//' <<<"$output" | grep -v 'bf-run: ' | cut -d' ' -f1-12 | sed 's/100 .*/100/; s/H .*/H/')" \
    $'W         BATCH\n长长        100\n(none)      100\na           100'
}

@test "CSV holds no formula, and Markdown no stray bar, line or markup" {
  local each=$'V==1+1,-5,--flag,a|b\nc,x;@y,say "hi"\\, <b>\tz'
  search --max 1 --each "$each" --export table.csv -- actor need '<>M'
  assert_line --index 3 $'a|b\\nc\t1'
  run -0 python3 -c 'import csv; print([row[:3] for row in csv.reader(open("table.csv"))][:2], [row[0] for row in csv.reader(open("table.csv"))][2:], sep="\n")'
  assert_output "[['V', 'BATCH', 'status'], [\"'=1+1\", '1', 'proven']]
['-5', \"'--flag\", 'a|b\\nc', \"x;'@y\", 'say \"hi\", <b>\\tz']"
  search --max 1 --each "$each" --export table.md -- actor need '<>M'
  run -0 cat table.md
  assert_line '| a\|b\\x0ac | 1 |'
  assert_line $'| say "hi", \\<b\\>\tz | 1 |'
}

@test "Markdown has a column for each value of the last setting, or for each card" {
  search "${GRID[@]}" --export table.md -- "${PROGRAM[@]}"
  assert_equal "$(cat table.md)" '| FIXED | UNIT=2 | UNIT=4 |
|---|--:|--:|
| 20M | 40 | 20 |
| 40M | 30 | 15 |

The largest BATCH that fits (simulated).'
  bf-run -q --simulate --gpu t4,l4 --each FIXED=1G,20G --export cards.md -- actor need '{FIXED}' need '<>G'
  assert_regex "$(cat cards.md)" $'^\\| FIXED \\| t4 \\| l4 \\|\n.*\\| 20G \\| nothing fits \\| [0-9]+ \\|'
  bf-run -q --simulate --gpu t4,l4 --export plain.md -- actor need '<>G'
  assert_regex "$(cat plain.md)" $'^\\| gpu \\| BATCH \\|\n.*\\| l4 \\| [0-9]+ \\|'
}

@test "a journal resumes each cell from its own trials, and refuses other settings" {
  local counted=(sh -c 'echo >>ran; exec "$@"' sh "${PROGRAM[@]}")
  search --allow-overwrite "${GRID[@]}" --journal whole -- "${counted[@]}"
  assert_json <(tail -1 whole) '.settings == {FIXED: "40M", UNIT: "4"}'
  head -n -3 whole >part
  rm ran
  search --allow-overwrite "${GRID[@]}" --journal part --resume -- "${counted[@]}"
  assert_answer "$ANSWERS"
  assert_equal "$(wc -l <ran)" 3
  assert_equal "$(jq -c '[.settings, .value]' part)" "$(jq -c '[.settings, .value]' whole)"
  search --allow-overwrite --each FIXED=40M,20M "${GRID[@]:2}" --journal part --resume -- "${counted[@]}"
  assert_refused "another --each"
}

@test "--jobs, --launcher and the other strategies give the same table" {
  search "${GRID[@]}" --jobs 3 -- "${PROGRAM[@]}"
  assert_answer "$ANSWERS"
  search "${GRID[@]}" --launcher "env 'X={UNIT}'" -- sh -c 'test "$X" = {UNIT} && exec "$@"' sh "${PROGRAM[@]}"
  assert_answer "$ANSWERS"
  search "${GRID[@]}" --strategy bisect -- "${PROGRAM[@]}"
  assert_answer "$ANSWERS"
}

@test "--goal fastest finds each cell's own knee" {
  search --goal fastest --metric 'rate ([0-9]+)' --round pow2 --each KNEE=8,32 --let 'RATE=min(BATCH,KNEE)' \
    --export table.md -- actor need '<>M' say 'rate {RATE}'
  assert_answer $'8\t8\n32\t32'
  assert_regex "$(cat table.md)" '\| 32 \| 32 \(32[.0]*\) \|'
}

@test "an interrupt keeps the lines of the finished cells" {
  search --each 'STOP=no,yes,never' -- sh -c 'if [ {STOP} = yes ]; then kill -INT $(ps -o ppid= -p $PPID); sleep 5; fi; actor need <>M'
  assert_failure 130
  assert_output $'no\t100'
  assert_said 'interrupted after 1 of 3 cells'
}

@test "once standard output has failed, no more cells are searched for it" {
  run -2 bash -c 'bf-run --allow-overwrite --simulate --max 1 --each A=1,2,3 -- sh -c "echo {A} >>ran; actor need <>M" >/dev/full'
  assert_output --partial 'cannot write standard output'
  assert_equal "$(sort -u ran)" 1
}

@test "a table that cannot work is refused" {
  refused() { search "${@:2}" -- actor need '<>M' && assert_refused "$1"; }
  refused "must be NAME=A,B,C" --each A
  refused "needs a name" --each 'a-b=1,2'
  refused "a second time" --each BATCH=1,2
  refused "a second time" --each A=1,2 --let A=3
  refused "'1' twice" --each A=1,2,1
  refused "--each gives A the value 'bf16'" --each A=1,bf16 --let 'B=A*BATCH'
  refused "more than 1000 cells" --each "A=$(seq -s, 91)" --each "B=$(seq -s, 11)"
  refused "leave out --each" --each A=1,2 --output out
  refused "end it in .csv or .md" --export table.xlsx
  refused "--export" --export same.md --html same.md
  run --separate-stderr bf-run --simulate --gpu t4,l4 --each "A=$(seq -s, 501)" -- actor need '<>M'
  assert_refused "more than 1000 cells"
  run --separate-stderr bf-run --exec --each A=1,2 -- actor need '<>M'
  assert_refused "--exec"
  search --each A=,actor -- '{A}'
  assert_refused "leaves no command"
}
