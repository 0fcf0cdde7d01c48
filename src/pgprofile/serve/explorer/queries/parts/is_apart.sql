-- Whether a row or rollup is outside the other side of a comparison.
NOT (tags @> {except} AND at <@ {except_during})
