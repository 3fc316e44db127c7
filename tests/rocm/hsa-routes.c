/* The scenarios that are ROCm's own. */
#include <dlfcn.h>

#include "../backends/scenarios.h"
#include "batchfit/budget/rocm.h"
#include "client.h"

#define REFUSED HSA_STATUS_ERROR_OUT_OF_RESOURCES

static hsa_region_t region_of(hsa_amd_memory_pool_t pool) { return (hsa_region_t){pool.handle}; }

static void pools(void) {
  test_device *gpu = device_open(0);
  void *coarse, *fine, *other;
  for (int i = 0; i < POOLS; i++)
    OK(hsa_amd_memory_pool_allocate(the_processor()->pools[i], 2 * BUDGET, 0, &other));
  OK(hsa_memory_allocate(region_of(gpu->pools[COARSE]), BUDGET / 2, &coarse));
  OK(hsa_amd_memory_pool_allocate(gpu->pools[FINE], BUDGET / 2, 0, &fine));
  OK(hsa_amd_memory_pool_free(other));
  CHECK(held() == BUDGET && hsa_memory_allocate(region_of(gpu->pools[FINE]), 1, &other) == REFUSED);
  OK(hsa_amd_memory_pool_free(coarse)); /* each by the other's function, as the runtime allows */
  OK(hsa_memory_free(fine));
  CHECK(held() == 0);
}

static void wrong_calls(void) {
  test_device *gpu = device_open(0);
  void *block = device_allocate(gpu, BUDGET);
  CHECK(hsa_amd_memory_pool_free(&block) != HSA_STATUS_SUCCESS && !hsa_memory_free(NULL));
  CHECK(hsa_amd_memory_pool_allocate(gpu->pools[COARSE], 0, 0, &block) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
  CHECK(hsa_amd_memory_pool_allocate(gpu->pools[COARSE], 1, 0, NULL) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
  CHECK(hsa_amd_memory_pool_allocate(gpu->pools[GROUP], 1, 0, &block) == HSA_STATUS_ERROR_INVALID_ALLOCATION);
  CHECK(hsa_iterate_agents(NULL, NULL) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
  CHECK(held() == BUDGET && !ledger->accounts[0].refusals);
}

static void two_devices(void) {
  test_device *one = device_open(0), *other = device_open(1);
  CHECK(device_allocate(one, BUDGET) && device_allocate(other, BUDGET) && !device_allocate(other, 1));
  CHECK(held() == BUDGET && ledger->accounts[1].held_bytes == BUDGET);
}

static void handles(void) {
  hsa_status_t (*create)(hsa_amd_memory_pool_t, size_t, int, uint64_t, uint64_t *) =
      dlsym(RTLD_DEFAULT, "hsa_amd_vmem_handle_create");
  hsa_status_t (*release)(uint64_t) = dlsym(RTLD_DEFAULT, "hsa_amd_vmem_handle_release");
  test_device *gpu = device_open(0);
  uint64_t handle, other;
  OK(create(gpu->pools[COARSE], BUDGET, 0, 0, &handle));
  CHECK(held() == BUDGET && create(gpu->pools[COARSE], device_page_bytes, 0, 0, &other) == REFUSED);
  OK(create(the_processor()->pools[COARSE], BUDGET, 0, 0, &other));
  OK(release(other));
  CHECK(held() == BUDGET);
  OK(release(handle));
  CHECK(held() == 0);
}

/* The card has less than it had when the budget was set. */
static void full_card(void) {
  setenv("STAND_IN_DEVICES", "discrete:32:16", true);
  test_device *gpu = device_open(0);
  const bf_account *account = ledger->accounts;
  CHECK(!device_allocate(gpu, 24 * BF_MIB) && !device_allocate(gpu, 48 * BF_MIB));
  CHECK(account->refusals == 2 && !held() && !account->reserved_bytes);
}

static size_t pool_figure(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute) {
  size_t bytes;
  OK(hsa_amd_memory_pool_get_info(pool, attribute, &bytes));
  return bytes;
}

static void totals(void) {
  test_device *gpu = device_open(0);
  size_t bytes;
  OK(hsa_region_get_info(region_of(gpu->pools[COARSE]), HSA_REGION_INFO_SIZE, &bytes));
  CHECK(bytes == BUDGET && pool_figure(gpu->pools[FINE], HSA_AMD_MEMORY_POOL_INFO_SIZE) == BUDGET);
  CHECK(pool_figure(gpu->pools[COARSE], HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE) > BUDGET);
  CHECK(pool_figure(the_processor()->pools[COARSE], HSA_AMD_MEMORY_POOL_INFO_SIZE) > BUDGET);
  CHECK(!ledger->work.read_free_memory);
}

static void free_memory(void) {
  test_device *gpu = device_open(0);
  uint64_t bytes;
  CHECK(device_allocate(gpu, 10 * BF_MIB));
  OK(hsa_agent_get_info(gpu->agent, (hsa_agent_info_t)BF_HSA_AGENT_INFO_MEMORY_AVAIL, &bytes));
  CHECK(bytes == BUDGET - 10 * BF_MIB && ledger->work.read_free_memory);
}

static void restart(void) {
  test_device *gpu = device_open(0);
  CHECK(device_allocate(gpu, BUDGET));
  OK(hsa_init());
  OK(hsa_shut_down());
  CHECK(held() == BUDGET);
  OK(hsa_shut_down());
  CHECK(held() == 0);
  OK(hsa_init());
  CHECK(device_allocate(gpu, BUDGET) && !device_allocate(gpu, 1));
}

static uint64_t launches(void) { return ledger->processes->launches; }
static bf_launch last_launch(void) { return ledger->logs[ledger->processes->log].launches[launches() - 1]; }

static void packets(void) {
  test_device *gpu = device_open(0);
  hsa_signal_t doorbell = gpu->queue->doorbell_signal;
  device_launch(gpu);
  CHECK(launches() == 1 && last_launch().blocks == 2 * 3 * 4 && !last_launch().is_awaited);
  device_wait(gpu);
  CHECK(last_launch().is_awaited);
  for (uint64_t round = 1; round <= 10; round++) { /* more than the queue holds */
    for (int i = 0; i < 20; i++) write_packet(gpu, HSA_PACKET_TYPE_KERNEL_DISPATCH);
    hsa_signal_value_t last = (hsa_signal_value_t)write_packet(gpu, HSA_PACKET_TYPE_BARRIER_AND);
    hsa_signal_store_screlease(gpu->done, last);
    CHECK(launches() == 1 + 20 * (round - 1));
    hsa_signal_store_relaxed(doorbell, last);
    hsa_signal_store_relaxed(doorbell, last);
    CHECK(launches() == 1 + 20 * round && !last_launch().is_awaited);
  }
  hsa_signal_wait_relaxed(gpu->done, HSA_SIGNAL_CONDITION_NE, 0, UINT64_MAX, HSA_WAIT_STATE_ACTIVE);
  CHECK(last_launch().is_awaited);
}

/* The bytes are placed by AMD's offsets: the format, the counts of clusters, and their size. */
static void extended_packets(void) {
  test_device *gpu = device_open(0);
  for (uint8_t format = 2; format <= 3; format++) { /* a barrier, and then a kernel */
    uint64_t index = write_packet(gpu, HSA_PACKET_TYPE_VENDOR_SPECIFIC);
    uint8_t *packet = (uint8_t *)gpu->queue->base_address + index % gpu->queue->size * 64;
    packet[2] = format;
    memcpy(packet + 12, (uint8_t[]){5, 0, 0, 0, 3, 0, 1, 0, 2, 7, 1}, 11);
    hsa_signal_store_screlease(gpu->queue->doorbell_signal, (hsa_signal_value_t)index);
  }
  CHECK(launches() == 1 && last_launch().blocks == 5 * 3 * 2 * 7);
}

const scenario own_scenarios[] = {SCENARIO(pools),
                                  SCENARIO(wrong_calls),
                                  SCENARIO(two_devices),
                                  SCENARIO(handles),
                                  SCENARIO(full_card),
                                  SCENARIO(totals),
                                  SCENARIO(free_memory),
                                  SCENARIO(restart),
                                  SCENARIO(packets),
                                  SCENARIO(extended_packets),
                                  {0}};
