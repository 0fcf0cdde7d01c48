# The picture's style and script, as the bytes of two C arrays.

SVG_ASSETS = src/svg/svg.css.inc src/svg/svg.js.inc
SVG_MODULES = $(filter-out %/file.js,$(sort $(wildcard src/svg/js/*.js))) src/svg/js/file.js

# Standard input's bytes, as the items of a C array.
C_BYTES = od -A n -v -t u1 | sed 's/[0-9][0-9]*/&,/g'

src/svg/svg.o: $(SVG_ASSETS)

src/svg/svg.css.inc: src/svg/svg.css
	cat $< | $(C_BYTES) >$@

# A script in an SVG can import nothing, so the modules become one, less their comments.
src/svg/svg.js.inc: $(SVG_MODULES)
	{ echo '(() => { "use strict";'; \
	  sed -E -e '/^import /d' -e 's/^export //' -e '/^[[:space:]]*(\/\/|\/?\*|$$)/d' $^; \
	  echo '})();'; } | $(C_BYTES) >$@

clean: clean-svg
.PHONY: clean-svg
clean-svg:
	rm -f $(SVG_ASSETS)
