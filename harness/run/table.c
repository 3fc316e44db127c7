#include "table.h"

#include <sys/param.h>

#include "../system/signals.h"
#include "../system/terminal.h"
#include "batchfit/forecast/from_cells.h"
#include "conclusion.h"
#include "table_output.h"

typedef struct {
  const bf_invocation *invocation;
  const bf_session *cards;
  size_t card_count;
  bf_table_output output;
  bf_cell_curve learned[BF_MAX_CELLS]; /* for each combination */
  int worst_exit_code; /* of the cells that neither have an answer nor prove that there is none */
  bool has_answer;
  bf_error error;
} table_state;

bf_table bf_table_of(const bf_invocation *invocation) {
  return (bf_table){.param = bf_searched_name(&invocation->command),
                    .command = invocation->command.words,
                    .goal = invocation->options.plan.goal,
                    .combinations = &invocation->combinations,
                    .card_count = invocation->options.cards.count,
                    .cards = invocation->options.cards.items};
}

/* Where peaks cannot guide the search, it starts at the answer of the neighbouring cell on the same card.
 * Halving starts at the maximum, and a prediction needs trials that lie well apart, so they take no hint. */
static void start_from_neighbours(const table_state *state, bf_session *session, size_t card,
                                  const bf_cell_curve *expected) {
  bf_search_plan *plan = &session->plan;
  size_t combination = session->invocation->combination;
  if (!combination || plan->strategy == BF_STRATEGY_HALVE || plan->strategy == BF_STRATEGY_PREDICT) return;
  if (plan->strategy == BF_STRATEGY_AUTO && plan->goal == BF_GOAL_LARGEST && expected->memory) {
    plan->expected = expected;
    return;
  }
  size_t neighbour = bf_cell_curve_neighbour(&state->invocation->combinations, combination);
  const bf_cell *cell = &state->output.table.cells[neighbour * state->card_count + card];
  if (cell->has_answer) plan->start = cell->value;
}

static bf_search_status search_cell(table_state *state, bf_session *session, size_t card,
                                    const bf_cell_curve *expected, bf_result *result) {
  if (bf_session_falls_back(session)) {
    *result = bf_conclude_fallback(session);
    return BF_SEARCH_OK;
  }
  if (!bf_session_plan(session, &state->error)) return BF_SEARCH_FAILED;
  start_from_neighbours(state, session, card, expected);
  bf_search_status status = bf_run_search(session, &state->error);
  if (status == BF_SEARCH_OK) *result = bf_conclude(session);
  if (status != BF_SEARCH_UNUSABLE) return status;
  /* Other settings may run another program, or use the GPU where these did not. */
  *result = bf_conclude_unusable(session, &state->error);
  return BF_SEARCH_OK;
}

static bf_search_status search_cards(table_state *state, const bf_invocation *invocation,
                                     bf_history *history) {
  bf_cell_curve expected =
      bf_cell_curve_for(&invocation->combinations, state->learned, invocation->combination);
  bf_limit memory = BF_LIMIT_DEVICE;
  for (size_t card = 0; card < state->card_count; card++) {
    bf_session session = state->cards[card];
    bf_result result;
    session.invocation = invocation;
    session.history = history;
    session.limits.world = invocation->options.limits.world;
    bf_table_output_begin_cell(&state->output, &session);
    bf_search_status status = search_cell(state, &session, card, &expected, &result);
    if (status != BF_SEARCH_OK) return status;
    bf_table_output_end_cell(&state->output, &result);
    state->has_answer |= result.exit_code == BF_EXIT_ANSWER;
    if (result.exit_code != BF_EXIT_NOTHING_FITS)
      state->worst_exit_code = MAX(state->worst_exit_code, result.exit_code);
    if (result.fit) memory = result.memory;
    bf_conclusion_free(&result);
  }
  state->learned[invocation->combination] =
      bf_cell_curve_learn(&expected, history->trials, history->count, memory);
  return BF_SEARCH_OK;
}

static bf_search_status search_combination(table_state *state, size_t combination) {
  bf_invocation invocation __attribute__((cleanup(bf_invocation_release))) = {0};
  bf_history history __attribute__((cleanup(bf_history_free))) = {0};
  if (bf_interrupt_pending()) return BF_SEARCH_INTERRUPTED;
  if (!bf_invocation_select(state->invocation, combination, &invocation, &state->error) ||
      !bf_journal_select(state->cards->journal, &invocation, &history, &state->error))
    return BF_SEARCH_FAILED;
  return search_cards(state, &invocation, &history);
}

int bf_run_table(const bf_session *cards, size_t card_count) {
  static table_state state;
  const bf_invocation *invocation = cards->invocation;
  state = (table_state){.invocation = invocation, .cards = cards, .card_count = card_count};
  bf_table_output_open(&state.output, &invocation->options, bf_table_of(invocation));
  bf_search_status status = BF_SEARCH_OK;
  for (size_t i = 0; i < invocation->combinations.count && status == BF_SEARCH_OK; i++)
    if (bf_table_output_is_wanted(&state.output)) status = search_combination(&state, i);
  bf_table_output_summarise(&state.output);

  if (status == BF_SEARCH_INTERRUPTED) {
    bf_say("interrupted after %zu of %zu cells%s", state.output.table.count,
           bf_table_size(&state.output.table),
           invocation->options.journal ? "; add --resume to carry on" : "");
    return BF_EXIT_INTERRUPTED;
  }
  if (status == BF_SEARCH_FAILED || !bf_table_output_finish(&state.output, &state.error)) {
    bf_say("%s", state.error.message);
    return BF_EXIT_USAGE;
  }
  return state.worst_exit_code || state.has_answer ? state.worst_exit_code : BF_EXIT_NOTHING_FITS;
}
