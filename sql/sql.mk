# The scripts of CREATE EXTENSION and ALTER EXTENSION UPDATE, joined from today's definitions.
#
#   types/      can be created only once, so an update takes just the files in NEW_TYPES
#   functions/  all CREATE OR REPLACE, so an update takes them whole
#   store/      likewise
#   updates/    the released scripts, which never change, and what the next update must
#               alter or drop first

SQL_VERSION = 1.2
SQL_PREVIOUS = 1.1
NEW_TYPES = sql/types/batch_rows.sql sql/types/debug_file.sql sql/types/function_sums.sql sql/types/kind_rows.sql sql/types/label_rows.sql sql/types/intake_rows.sql sql/types/verdict_rows.sql

# Other functions name the planner support function.
COSTS = sql/functions/costs.sql
FUNCTIONS = $(COSTS) $(filter-out $(COSTS),$(sort $(wildcard sql/functions/*.sql)))
REPLACEABLE = $(FUNCTIONS) $(sort $(wildcard sql/store/*.sql))

# Rows may hold the base types, and operators need their functions.
BASE_TYPES = sql/types/begin.sql sql/types/profile.sql sql/types/symbols.sql
OPERATORS = sql/types/operators.sql
OTHER_TYPES = $(filter-out $(BASE_TYPES) $(OPERATORS),$(sort $(wildcard sql/types/*.sql)))

SQL_INSTALL = sql/profile--$(SQL_VERSION).sql
SQL_UPDATE = sql/profile--$(SQL_PREVIOUS)--$(SQL_VERSION).sql

DATA = $(wildcard sql/updates/profile--*.sql)
DATA_built = $(SQL_INSTALL) $(SQL_UPDATE)

$(SQL_INSTALL): $(BASE_TYPES) $(OTHER_TYPES) $(REPLACEABLE) $(OPERATORS)
$(SQL_UPDATE): sql/updates/$(SQL_PREVIOUS)--$(SQL_VERSION).sql $(NEW_TYPES) $(REPLACEABLE)

$(DATA_built):
	awk 'FNR == 1 && NR > 1 { print "\n" } { print }' $^ >$@
