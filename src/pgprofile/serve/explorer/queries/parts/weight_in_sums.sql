-- A function's weight from a rollup's function sums, or from p where those cannot tell.
(coalesce({ext}.profile_store_function(functions, {name}, {metric}, {file}),
          {ext}.profile_function(p, {name}, {metric}, {file}))).total
