-- The file of the function to which a line's path belongs, whatever directory it was deployed in.
-- The argument "files" lists those of all functions of the name, as group_by 'stable' has them.
coalesce((SELECT own FROM jsonb_array_elements_text({files}::jsonb) AS own
          WHERE translate(path, chr(92), '/') LIKE '%' || replace(own, '*', '%') ESCAPE ''
          ORDER BY length(own) DESC LIMIT 1), path)
