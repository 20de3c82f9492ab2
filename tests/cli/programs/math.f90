! Fortran's intrinsic functions must give the same on the device as on the host.
program math
  use omp_lib
  implicit none
  real(8) :: on_device(8)
  logical :: on_host
  integer :: i

  !$omp target map(from: on_device, on_host)
  on_host = omp_is_initial_device()
  do i = 1, 8
    on_device(i) = mixture(i)
  end do
  !$omp end target

  if (on_host) error stop 2
  do i = 1, 8
    if (.not. abs(on_device(i) - mixture(i)) < 1d-5) error stop 1
  end do
  print '(a)', 'ok'

contains

  real(8) function mixture(n)
    !$omp declare target
    integer, intent(in) :: n
    real(8) :: x
    x = n / 9d0
    mixture = sin(x) + exp(x) + log(x) + x**x + x**n + atan2(x, 2d0) + erf(x) + nint(7 * x) &
      + cos(real(x)) + tanh(real(x))
  end function
end program
