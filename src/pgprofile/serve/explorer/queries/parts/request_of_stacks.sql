-- The same, with the stacks that count.
{request}
|| jsonb_build_object('ignore', {ignore}, 'name', {name}, 'file', {file},
                      'aliases', {aliases}, 'line', {line})
