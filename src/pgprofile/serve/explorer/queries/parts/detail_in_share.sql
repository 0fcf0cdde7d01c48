-- The other stacks lose their frames but keep their weight, so that shares stay the same.
(SELECT {ext}.profile_add(part,
            {ext}.profile_filter({ext}.profile_subtract(whole, part), hide => ''))
 FROM (SELECT {merge} AS whole
       OFFSET 0) AS chosen,
      {ext}.profile_filter({ext}.profile_filter({ext}.profile_filter(
          whole, focus => {focus1}), focus => {focus2}), focus => {focus3}) AS part)
