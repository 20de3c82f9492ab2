! What a kernel is given: variables with allocatable components, and optional arrays. With an
! argument, it runs only that part.
! @builds sm_90:O0 sm_90:O2 gfx90a:O0 gfx90a:O2
module arguments
  implicit none
  type layer
    integer :: depth
    integer, allocatable :: weights(:)
  end type
  type grid
    integer :: n
    integer, allocatable :: cells(:), unused(:)
    type(layer) :: inner
    integer :: total
  end type
  ! Once a clause has named a whole variable, flang maps all others of its type in another way.
  type named_grid
    integer :: n
    integer, allocatable :: cells(:)
  end type
  type(grid) :: saved
  integer :: failures = 0

contains

  include '../include/expect.inc'

  subroutine fill(g)
    type(grid), intent(out) :: g
    g = grid(5, [1, 2, 3, 4, 5], [9, 9], layer(100, [1000]), 0)
  end subroutine

  subroutine unnamed(g)
    type(grid) :: g
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, 5
      g%cells(i) = g%cells(i) + g%n + g%inner%depth
      if (i == 5) g%total = 7
    end do
    call expect('an argument', all(g%cells == [106, 107, 108, 109, 110]) .and. g%total == 7)
    call expect('what the kernel does not use', all(g%unused == 9) .and. all(g%inner%weights == 1000))
  end subroutine

  subroutine objects
    type(grid) :: own
    ! flang 22 leaves it mapped, which on the stack would be in the way of later variables.
    type(named_grid), save :: named
    call fill(own)
    call unnamed(own)
    call fill(saved)
    !$omp target
    saved%cells(2) = saved%n
    !$omp end target
    call expect('a saved variable', saved%cells(2) == 5)
    !$omp target nowait
    own%cells(1) = own%total
    !$omp end target
    !$omp taskwait
    call expect('with nowait', own%cells(1) == 7)
    named = named_grid(5, [7])
    !$omp target map(named)
    named%n = named%cells(1) + named%n
    !$omp end target
    call expect('a variable that is named', named%n == 12)
  end subroutine

  ! flang gets these right by itself, and the repair must keep them so.
  subroutine present_objects
    type(grid), save :: part, several(3)
    type(named_grid), save :: whole
    call fill(part)
    !$omp target enter data map(to: part%cells)
    !$omp target
    part%cells(1) = 50
    !$omp end target
    call expect('no copy back while it is present', part%cells(1) == 1)
    !$omp target exit data map(from: part%cells)
    call expect('a component that is present', part%cells(1) == 50 .and. part%n == 5)

    call fill(several(3))
    call one_element(several, 3)

    whole = named_grid(5, [1, 2])
    !$omp target enter data map(to: whole, whole%cells)
    whole%n = -1
    ! With no clause, flang 22 would copy it again.
    !$omp target map(alloc: whole)
    whole%cells(2) = whole%n
    !$omp end target
    !$omp target update from(whole%cells)
    call expect('a variable that is present', whole%cells(2) == 5 .and. whole%n == -1)
  end subroutine

  subroutine one_element(grids, k)
    type(grid) :: grids(3)
    integer :: k
    !$omp target map(grids(k)%cells)
    grids(k)%cells(1) = 60
    !$omp end target
    call expect("an element's component", grids(k)%cells(1) == 60)
  end subroutine

  integer function last_of(extra)
    !$omp declare target
    integer, optional, intent(in) :: extra(:)
    last_of = 0
    if (present(extra)) last_of = 100 * extra(size(extra))
  end function

  subroutine add(sums, extra)
    integer :: sums(4), i
    integer, optional, intent(in) :: extra(:)
    !$omp target teams distribute parallel do
    do i = 1, 4
      sums(i) = i
      if (present(extra)) sums(i) = sums(i) + 10
    end do
    !$omp target
    sums(1) = sums(1) + last_of(extra)
    !$omp end target
  end subroutine

  subroutine optionals
    integer :: sums(4), two(2)
    two = [2, 3]
    call add(sums, two)
    call expect('an array that is present', all(sums == [311, 12, 13, 14]))
    call add(sums)
    call expect('an array that is absent', all(sums == [1, 2, 3, 4]))
  end subroutine

  ! These descriptors are also filled after a test of an address, and are no copies of an argument.
  subroutine own_descriptors(other, another)
    integer, optional, target :: other(:)
    integer, optional, pointer :: another(:)
    integer, target :: own(2)
    integer, pointer :: chosen(:)
    integer, allocatable :: total, row(:)
    integer :: got
    allocate(total, row(2))
    total = 5
    row = [6, 7]
    own = [8, 9]
    chosen => own
    if (present(other)) chosen => other
    if (present(another)) chosen => another
    !$omp target map(total, got)
    got = total + row(2) + chosen(2)
    !$omp end target
    call expect('descriptors of local variables', got == 21)
  end subroutine
end module

program fortran_arguments
  use arguments
  use omp_lib
  implicit none
  character(32) :: only
  logical :: host

  call get_command_argument(1, only)
  !$omp target map(from: host)
  host = omp_is_initial_device()
  !$omp end target
  if (only == '' .or. only == 'objects') call objects
  if (only == '' .or. only == 'present_objects') call present_objects
  if (only == '' .or. only == 'optionals') call optionals
  if (only == '') call own_descriptors
  if (host .or. failures /= 0) stop 1
  print '(a)', 'ok'
end program
