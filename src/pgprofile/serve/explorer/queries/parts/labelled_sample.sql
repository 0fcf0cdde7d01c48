-- The same, for about 200 of them.
{chosen_rows}
  AND hashint8(id) % (SELECT count(*) / 200 + 1
                      FROM {chosen_rows}) = 0
