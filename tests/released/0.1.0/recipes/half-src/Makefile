all: one.o
	test -e /srv/mended
