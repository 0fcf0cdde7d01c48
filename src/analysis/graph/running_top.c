/*
 * running_top.c
 *		Sums by function that grow as an aggregate's rows arrive.
 */
#include "analysis/graph/running_top.h"

/*
 * A table has its rows batch by batch, except that a small row may have filled
 * a gap among those of an earlier batch.  So a few batches stay open.
 */
#define OPEN_BATCHES 3

typedef struct OpenBatch
{
	Str symbols; /* a copy, since the pool may be replaced */
	ThinSums sums;
	uint64 last_row; /* or 0 if this place is free */
} OpenBatch;

struct RunningTop
{
	MemoryContext context;
	Tallies *tallies;
	bool has_failed;
	OpenBatch batches[OPEN_BATCHES];
	uint64 thin_rows;
};

RunningTop *
running_top_begin(MemoryContext context, const MetricTotal *metric)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	RunningTop *top = palloc(sizeof(RunningTop));

	*top = (RunningTop){context, top_begin(metric)};
	MemoryContextSwitchTo(caller);
	return top;
}

const MetricTotal *
running_top_metric(const RunningTop *top)
{
	return &top->tallies->tree->forest->metric;
}

void
running_top_add_plain(RunningTop *top, const Stored *plain)
{
	MemoryContext caller = MemoryContextSwitchTo(top->context);
	Forest *forest = top->tallies->tree->forest;

	if (!forest_read_plain(forest, plain, SIDE_A,
						   (OutlineTaker){top_add, top->tallies}))
		top->has_failed = true;
	MemoryContextSwitchTo(caller);
}

static void
close_batch(RunningTop *top, OpenBatch *batch)
{
	Forest *forest = top->tallies->tree->forest;
	MemoryContext caller;

	if (batch->last_row == 0)
		return;
	caller = MemoryContextSwitchTo(top->context);
	if (!forest_read_sums(forest, (ThinSums[2]){batch->sums},
						  (OutlineTaker){top_add, top->tallies}))
		top->has_failed = true;
	str_free(batch->symbols);
	batch->last_row = 0;
	MemoryContextSwitchTo(caller);
}

static OpenBatch *
find_batch(RunningTop *top, const HeldSymbols *symbols)
{
	for (int i = 0; i < OPEN_BATCHES; i++)
	{
		OpenBatch *batch = &top->batches[i];

		if (batch->last_row > 0 &&
			same_digest(symbols_digest(batch->symbols), symbols->source.digest))
			return batch;
	}
	return NULL;
}

/* It takes the place of the batch that has had no row for longest. */
static OpenBatch *
open_batch(RunningTop *top, HeldSymbols *symbols)
{
	OpenBatch *batch = &top->batches[0];
	MemoryContext caller;

	for (int i = 1; i < OPEN_BATCHES; i++)
	{
		if (top->batches[i].last_row < batch->last_row)
			batch = &top->batches[i];
	}
	close_batch(top, batch);

	caller = MemoryContextSwitchTo(top->context);
	batch->symbols = copy_str(symbols->bytes);
	batch->sums = thin_sums_begin(symbols_open(batch->symbols));
	MemoryContextSwitchTo(caller);
	symbols->was_used = true;
	return batch;
}

bool
running_top_add_thin(RunningTop *top, const Stored *thin, HeldSymbols *symbols)
{
	OpenBatch *batch = find_batch(top, symbols);

	if (batch == NULL && symbols->was_used)
		return false;
	if (batch == NULL)
		batch = open_batch(top, symbols);
	batch->last_row = ++top->thin_rows;
	thin_sums_add(&batch->sums, thin, running_top_metric(top)->name);
	return true;
}

bool
running_top_has_failed(const RunningTop *top)
{
	return top->has_failed;
}

const Tallies *
running_top_sums(RunningTop *top)
{
	for (int i = 0; i < OPEN_BATCHES; i++)
		close_batch(top, &top->batches[i]);
	return top->has_failed ? NULL : top->tallies;
}
