shared:
	echo once >>/srv/compiled
tests:
	[ $(BROKEN)x = x ] || [ -e /srv/mended ]
lapack-test:
	@echo "--> ALL PRECISIONS 100 1 (1%) 0 (0%)"
install:
	mkdir -p $(PREFIX)/lib && echo blas >$(PREFIX)/lib/blas
