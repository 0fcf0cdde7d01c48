# The picture's style and script, as the bytes of two C arrays.

SVG_ASSETS = src/svg/svg.css.inc src/svg/svg.js.inc

src/svg/svg.o: $(SVG_ASSETS)

$(SVG_ASSETS): %.inc: %
	od -A n -v -t u1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

clean: clean-svg
.PHONY: clean-svg
clean-svg:
	rm -f $(SVG_ASSETS)
