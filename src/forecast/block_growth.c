#include "batchfit/forecast/block_growth.h"

#include <math.h>

#include "batchfit/budget/cuda.h"
#include "batchfit/forecast/model.h"

/* The numbers above `low`, up to and including `high`. */
typedef struct {
  double low, high;
} range;

typedef struct {
  const bf_trial *trial;
  uint32_t event;
  const bf_trial *trials;
  size_t count;
} block;

/* A block's size is `factor` times this power of the value. */
typedef struct {
  int power;
  range factor;
  unsigned support; /* the sum of the other trials' sightings */
} power_law;

/* Where another trial has a request of the size that a law predicts. The same place is the better evidence,
 * but cannot be demanded, since a larger value can take more launches to do the same. */
typedef enum { NOWHERE, ELSEWHERE, SAME_PLACE } sighting;

typedef struct {
  double value, bytes;
} point;

static double asked_bytes(const bf_trace *trace, uint32_t event) {
  return fmax(0, (double)trace->events[event].bytes - trace->rounding_bytes[event]);
}

static bool is_shared(const bf_trace *trace, uint32_t event) {
  double bytes = asked_bytes(trace, event);
  return bytes == BF_SMALL_SHARED_BLOCK_BYTES || bytes == BF_LARGE_SHARED_BLOCK_BYTES;
}

/* What the program really needed, divided by a power of the value. A request that needed no rounding may
 * have been rounded by the program. */
static range factor_of(const bf_trial *trial, uint32_t event, int power) {
  double bytes = asked_bytes(&trial->trace, event), scale = 1;
  while (power--) scale *= (double)trial->value;
  double doubt_bytes = trial->trace.rounding_bytes[event] ? 1 : BF_CUDA_LARGE_GRAIN_BYTES;
  return (range){fmax(0, bytes - doubt_bytes) / scale, bytes / scale};
}

static bool obeys(const bf_trial *trial, uint32_t event, const power_law *law) {
  range factor = factor_of(trial, event, law->power);
  return factor.low < law->factor.high && factor.high > law->factor.low;
}

/* Looks for requests of `other` that obey the law, and narrows its factor to what they allow. */
static void test_against(power_law *law, const bf_trial *other, uint32_t launches) {
  sighting best = NOWHERE;
  range found = law->factor;
  for (uint32_t i = 0; i < other->trace.count; i++) {
    const bf_event *event = &other->trace.events[i];
    if (event->kind == BF_EVENT_FREE || is_shared(&other->trace, i) || !obeys(other, i, law)) continue;
    sighting seen = event->launches == launches ? SAME_PLACE : ELSEWHERE;
    range factor = factor_of(other, i, law->power);
    if (seen > best) found = factor, best = seen;
    if (seen == best) found = (range){fmin(found.low, factor.low), fmax(found.high, factor.high)};
  }
  law->factor = (range){fmax(law->factor.low, found.low), fmin(law->factor.high, found.high)};
  law->support += best;
}

/* The latest trials come first, as they are the nearest to the boundary. */
static power_law test_power(block of, int power) {
  power_law law = {.power = power, .factor = factor_of(of.trial, of.event, power)};
  for (size_t i = of.count; i--;)
    if (of.trials[i].value != of.trial->value)
      test_against(&law, &of.trials[i], of.trial->trace.events[of.event].launches);
  return law;
}

static power_law best_power_law(block of) {
  power_law best = test_power(of, 1);
  for (int power = 0; power <= 2; power += 2) {
    power_law law = test_power(of, power);
    if (law.support > best.support) best = law;
  }
  return best;
}

/* Whether `other` made its requests at the same places up to this one, which is then the same block. */
static bool has_same_block(block of, const bf_trial *other) {
  if (other->value == of.trial->value || other->trace.count <= of.event) return false;
  for (uint32_t i = 0; i <= of.event; i++) {
    const bf_event *own = &of.trial->trace.events[i], *its = &other->trace.events[i];
    if (own->launches != its->launches || (own->kind == BF_EVENT_FREE) != (its->kind == BF_EVENT_FREE))
      return false;
  }
  return !is_shared(&other->trace, of.event);
}

static bool is_refuted(block of, const power_law *law) {
  for (const bf_trial *other = of.trials; other < of.trials + of.count; other++)
    if (has_same_block(of, other) && !obeys(other, of.event, law)) return true;
  return false;
}

static point point_of(const bf_trial *trial, uint32_t event) {
  range bytes = factor_of(trial, event, 0);
  return (point){(double)trial->value, (bytes.low + bytes.high) / 2};
}

/* The same block in the trial that is farthest from both values, where rounding matters least; or zeros. */
static point farthest_point(block of, double one, double another) {
  point farthest = {0};
  double most_distance = 0;
  for (const bf_trial *other = of.trials; other < of.trials + of.count; other++) {
    double value = (double)other->value, distance = fmin(fabs(value - one), fabs(value - another));
    if (distance <= most_distance || !has_same_block(of, other)) continue;
    farthest = point_of(other, of.event);
    most_distance = distance;
  }
  return farthest;
}

static double slope_between(point one, point other) {
  return (one.bytes - other.bytes) / (one.value - other.value);
}

/* The parabola through three trials' sizes, or a line if it would bend downwards. With only two trials, the
 * third point is the origin: a line that passes below that would give a negative size. */
static bf_block_growth interpolate(block of) {
  point own = point_of(of.trial, of.event);
  point far = farthest_point(of, own.value, own.value), third = farthest_point(of, own.value, far.value);
  double slope = slope_between(own, far);
  double bend = fmax(0, (slope_between(own, third) - slope) / (third.value - far.value));
  double linear = slope - bend * (own.value + far.value);
  return (bf_block_growth){own.bytes - (linear + bend * own.value) * own.value, linear, bend};
}

double bf_roundest_between(double low, double high) {
  if (low >= high) return high;
  double unit = exp2(floor(log2(high)));
  while (floor(high / unit) * unit <= low) unit /= 2;
  return floor(high / unit) * unit;
}

bf_block_growth bf_block_growth_of(const bf_trial *trial, uint32_t event, const bf_trial *trials,
                                   size_t count) {
  bf_block_growth constant = {.fixed = asked_bytes(&trial->trace, event)};
  if (is_shared(&trial->trace, event)) return constant;
  block of = {trial, event, trials, count};
  power_law law = best_power_law(of);
  /* A cache gives a place to a different tensor from one value to the next, which only seems to refute. */
  bool can_refute = trial->trace.rounding_bytes[event] || !bf_seems_cached(trial, BF_LIMIT_DEVICE);
  if (can_refute && is_refuted(of, &law)) {
    bf_block_growth growth = interpolate(of);
    if (growth.linear + growth.quadratic * (double)trial->value > 0) return growth;
  }
  double factor = bf_roundest_between(law.factor.low, law.factor.high);
  if (!law.power) return constant;
  return law.power == 1 ? (bf_block_growth){.linear = factor} : (bf_block_growth){.quadratic = factor};
}

bool bf_block_grows(const bf_block_growth *growth) { return growth->linear || growth->quadratic; }

double bf_block_charge_bytes(const bf_block_growth *growth, double value) {
  double bytes = round(growth->fixed + (growth->linear + growth->quadratic * value) * value);
  return bytes < 0x1p63 ? (double)bf_cuda_cost_bytes((uint64_t)fmax(0, bytes)) : bytes;
}
