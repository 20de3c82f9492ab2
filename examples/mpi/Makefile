# MPI with OpenMP: two Open MPI ranks, each on a device of its own.
#   make run ARCH=gfx90a

ARCH ?= sm_90
CC = mpicc
CFLAGS ?= -O2 -Wall -Werror
export OMPI_CC = teamstack cc --arch $(ARCH)

squares: squares.c

# Leave out --devices to use real GPUs.
.PHONY: run clean
run: squares
	mpirun --oversubscribe -n 2 teamstack run --devices 2 -- ./squares
clean:
	$(RM) squares
