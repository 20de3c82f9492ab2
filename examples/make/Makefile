# Separate compile and link steps. Only CC differs from a build for the host.
#   make run ARCH=gfx90a

ARCH ?= sm_90
CC = teamstack cc --arch $(ARCH)
CFLAGS ?= -O2 -Wall -Werror

collatz: main.o steps.o
main.o steps.o: steps.h

collatz:
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

.PHONY: run clean
run: collatz
	teamstack run -- ./collatz
clean:
	$(RM) collatz *.o
