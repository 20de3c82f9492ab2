# Fortran, with flang.
#   make run ARCH=gfx90a

ARCH ?= sm_90
FC = teamstack fc --arch $(ARCH)
FFLAGS ?= -O2

integral: integral.o
	$(FC) $(FFLAGS) $(LDFLAGS) $^ -o $@
%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@

.PHONY: run clean
run: integral
	teamstack run -- ./integral
clean:
	$(RM) integral *.o
