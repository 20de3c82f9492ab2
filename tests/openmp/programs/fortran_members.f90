! Constant subscripts and components of variables that lie inside others: the members of common
! blocks, and the names that `associate` gives. With an argument, it runs only that part.
! @builds sm_90:O0 sm_90:O2 gfx90a:O0 gfx90a:O2
module doubling
contains
  integer function twice(value)
    !$omp declare target
    integer, intent(in) :: value
    twice = 2 * value
  end function
end module

program fortran_members
  use doubling
  use omp_lib
  implicit none
  type cell
    integer :: id, sides(4), after
  end type
  type(cell), save :: saved
  integer :: first, tens(8), last, low(4), high(4), got(40), i
  real :: scale
  complex :: wave
  common /mixed/ first, tens, scale, last, wave
  common /arrays/ low, high
  character(32) :: only
  integer :: failures
  logical :: host

  failures = 0
  call get_command_argument(1, only)
  !$omp target map(from: host)
  host = omp_is_initial_device()
  !$omp end target
  first = 3
  tens = [(10 * i, i = 1, 8)]
  scale = 2
  wave = (1, 9)
  low = [1, 2, 3, 4]
  high = [5, 6, 7, 8]
  saved = cell(1, [2, 3, 4, 5], 6)
  if (wanted('alone')) call alone
  if (wanted('beside_a_value')) call beside_a_value
  if (wanted('beside_an_array')) call beside_an_array
  if (wanted('in_regions')) call in_regions
  if (wanted('in_calls')) call in_calls
  if (wanted('associated')) call associated_name
  if (host .or. failures /= 0) stop 1
  print '(a)', 'ok'

contains

  include '../include/wanted.inc'

  include '../include/expect.inc'

  ! The kernel does not use the block's first member.
  subroutine alone
    !$omp target map(from: last) map(tens)
    last = tens(8) + int(wave%im)
    tens(7) = -1
    !$omp end target
    call expect('members alone', last == 89 .and. tens(7) == -1)
    !$omp target map(tens(3:5))
    tens(5) = tens(4) + 1
    !$omp end target
    call expect('a section of a member', tens(5) == 41)
  end subroutine

  subroutine beside_a_value
    !$omp target teams distribute parallel do
    do i = 1, 40
      got(i) = tens(2) + first + int(scale) + int(wave%im)
    end do
    call expect('beside a first member that is copied', all(got == 34))
  end subroutine

  subroutine beside_an_array
    !$omp target teams distribute parallel do
    do i = 1, 40
      got(i) = low(2) + high(3) + high(mod(i, 1) + 1)
    end do
    call expect('beside a first member that is mapped', all(got == 14))
    !$omp target nowait
    got(1) = low(4) + high(2)
    !$omp end target
    !$omp taskwait
    call expect('with nowait', got(1) == 10)
  end subroutine

  subroutine in_regions
    !$omp target
    wave%im = 20
    !$omp parallel do
    do i = 1, 40
      got(i) = int(wave%re + aimag(wave)) + low(1) + high(2)
    end do
    !$omp end target
    call expect('a copy that the kernel changes', all(got == 28) .and. wave%im == 9)
    !$omp target
    !$omp parallel num_threads(4)
    !$omp atomic
    high(4) = high(4) + 100
    !$omp end parallel
    !$omp end target
    call expect('a region with no other variables', high(4) == 408)
  end subroutine

  subroutine in_calls
    !$omp target
    got(1) = sum(tens(2:3)) + twice(high(2)) + low(3)
    !$omp end target
    call expect('arguments and descriptors', got(1) == 65)
  end subroutine

  subroutine associated_name
    associate (sides => saved%sides)
      !$omp target
      got(1) = sides(3)
      !$omp end target
    end associate
    call expect('an associated name', got(1) == 4)
  end subroutine
end program
