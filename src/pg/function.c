/*
 * function.c
 *		profile_function(), the sums of one function in each row.
 */
#include "pg/rows.h"

#include "analysis/merge.h"
#include "analysis/metrics.h"
#include "analysis/top.h"

SQL_FUNCTION(profile_function)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_STACKS);
	Str name = arg_text(fcinfo, 1);
	Profile *p;
	Tally tally;
	Rows *rows;

	if (stored == NULL || name.data == NULL)
		PG_RETURN_NULL();
	p = merge_one_metric(stored,
						 choose_metric(&stored->summary, arg_text(fcinfo, 2)));
	tally = tally_function(p, 0, name, arg_text(fcinfo, 3));
	rows = rows_begin(fcinfo, NULL);
	row_int8(rows, tally.self.side[SIDE_A]);
	row_int8(rows, tally.total.side[SIDE_A]);
	row_float8(rows,
			   share_of(tally.self.side[SIDE_A], p->metrics.items[0].total),
			   true);
	row_float8(rows,
			   share_of(tally.total.side[SIDE_A], p->metrics.items[0].total),
			   true);
	row_end(rows);
	return rows_end(rows);
}
