# One binary with code for both vendors. At run time it uses whichever GPU is there.
#   make run

CC = teamstack cc --arch sm_90,gfx90a
CFLAGS ?= -O2 -Wall -Werror

vendor: vendor.c

.PHONY: run clean
run: vendor
	teamstack run --on sim --arch sm_90 -- ./vendor
	teamstack run --on sim --arch gfx90a -- ./vendor
clean:
	$(RM) vendor
