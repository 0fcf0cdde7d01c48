-- The same, for about 500 of them.
{chosen_rows}
  AND hashint8(id) % (SELECT count(*) / 500 + 1
                      FROM {chosen_rows}) = 0
