! What the host tells the device: thread limits, short character variables, and sections of arrays.
! With an argument, it runs only that part.
program fortran_launches
  use omp_lib
  implicit none
  type grid
    integer :: id = 4
    integer, allocatable :: cells(:, :, :)
  end type
  type(grid), save :: saved_grid
  integer, allocatable, save :: saved_cube(:, :, :)
  character(32) :: only
  integer :: failures
  logical :: host

  failures = 0
  call get_command_argument(1, only)
  !$omp target map(from: host)
  host = omp_is_initial_device()
  !$omp end target
  if (wanted('thread_limits')) call thread_limits
  if (only == 'limit_among_clauses') call limit_among_clauses(5, 40)
  if (wanted('characters')) call characters
  if (wanted('sections')) call sections(2, 3)
  if (wanted('ways_round')) call ways_round(3, 'assumed')
  if (host .or. failures /= 0) stop 1
  print '(a)', 'ok'

contains

  include '../include/wanted.inc'

  include '../include/expect.inc'

  subroutine thread_limits
    integer :: limits(2), widths(100), i, n
    integer, allocatable :: chosen(:)
    limits = [5, 40]
    chosen = limits
    do n = 1, 2
      !$omp target teams distribute parallel do thread_limit(limits(n)) map(from: widths)
      do i = 1, 100
        widths(i) = omp_get_num_threads()
      end do
      call expect('a limit from an array', all(widths == limits(n)))
      !$omp target teams thread_limit(chosen(n) + 1) map(from: widths)
      if (omp_get_team_num() == 0) then
        !$omp parallel do
        do i = 1, 100
          widths(i) = omp_get_num_threads()
        end do
      end if
      !$omp end target teams
      call expect('a limit from an expression', all(widths <= limits(n) + 1))
    end do
  end subroutine

  ! This is right only with -fopenmp-version=52.
  subroutine limit_among_clauses(limit, more)
    integer :: limit, more, widths(100), i
    !$omp target teams distribute parallel do num_teams(2) num_threads(more) thread_limit(limit) &
    !$omp& map(from: widths)
    do i = 1, 100
      widths(i) = omp_get_num_threads()
    end do
    call expect('a limit among other clauses', all(widths == limit))
  end subroutine

  subroutine characters
    character(5), save :: saved
    character(8) :: longest
    character(9) :: mapped
    character :: one
    integer :: codes(4)
    saved = 'saved'
    longest = 'abcdefgh'
    mapped = 'ABCDEFGHI'
    one = 'z'
    !$omp target map(from: codes)
    codes(1) = ichar(saved(5:5))
    codes(2) = ichar(longest(8:8))
    codes(3) = ichar(mapped(9:9))
    codes(4) = ichar(one)
    !$omp end target
    call expect('characters', all(codes == ichar(['d', 'h', 'I', 'z'])))
  end subroutine

  subroutine sections(j, k)
    integer, intent(in) :: j, k
    integer, allocatable :: cube(:, :, :)
    integer :: want(-1:4, 5, 0:3)
    allocate(cube(-1:4, 5, 0:3))
    cube = 0
    want = 0
    !$omp target data map(to: cube)
    !$omp target
    cube(:, :, :) = 7
    !$omp end target
    !$omp target update from(cube(1:3, j, k))
    !$omp target update from(cube(j, 5, 1))
    !$omp target update from(cube(:, 2:3, j))
    !$omp target update from(cube(:, :, 0))
    !$omp end target data
    want(1:3, j, k) = 7
    want(j, 5, 1) = 7
    want(:, 2:3, j) = 7
    want(:, :, 0) = 7
    call expect('sections of an allocatable', all(cube == want))
    call assumed_shape(cube, j, k)

    cube = 0
    !$omp target map(cube(:, j, k)) nowait
    cube(:, j, k) = 1
    !$omp end target
    !$omp taskwait
    call expect('a section with nowait', sum(cube) == 6 .and. all(cube(:, j, k) == 1))

    allocate(saved_cube(3, 4, 5), saved_grid%cells(3, 4, 5), source=0)
    !$omp target map(from: saved_cube(:, j, k), saved_grid%cells(:, k, j))
    saved_cube(2, j, k) = 1
    saved_grid%cells(2, k, j) = 2
    !$omp end target
    call expect('sections of saved arrays', saved_cube(2, j, k) == 1 .and. saved_grid%cells(2, k, j) == 2)
  end subroutine

  subroutine assumed_shape(cube, j, k)
    integer :: cube(:, :, :), j, k, i
    cube = 0
    !$omp target map(from: cube(:, j, k))
    do i = 1, 6
      cube(i, j, k) = i
    end do
    !$omp end target
    call expect('a section of an assumed shape', sum(cube) == 21 .and. sum(cube(:, j, k)) == 21)
  end subroutine

  ! What the warnings advise.
  subroutine ways_round(n, assumed)
    character(*), intent(in) :: assumed
    integer, intent(in) :: n
    integer, target :: cube(n, n, n)
    integer, pointer :: row(:)
    integer :: threads(0:39), first, i
    character :: letter
    type name
      character(3) :: text
    end type
    type(name) :: names(4)

    !$omp target map(from: names)
    names(4)%text = 'xyz'
    !$omp end target
    call expect('strings in a derived type', names(4)%text == 'xyz')

    letter = 'a'
    !$omp target map(tofrom: letter) map(to: assumed)
    letter = assumed(6:6)
    !$omp end target
    call expect('mapped characters', letter == 'e')

    cube = 0
    row => cube(:, 2, 3)
    !$omp target map(from: row)
    row(:) = 1
    !$omp end target
    call expect('a pointer to a section', sum(cube) == n .and. sum(cube(:, 2, 3)) == n)

    !$omp target map(from: threads)
    !$omp teams distribute parallel do num_teams(2) num_threads(n + 9) thread_limit(n)
    do i = 0, 39
      threads(i) = omp_get_num_threads()
    end do
    !$omp end target
    call expect('teams as a directive of its own', all(threads <= n))

    !$omp target teams distribute parallel do map(from: threads)
    do i = 0, 39
      block
        type(grid) :: own
        threads(i) = merge(0, own%id, allocated(own%cells))
      end block
    end do
    call expect('a variable of a block', all(threads == 4))

    !$omp target parallel do num_threads(3) private(i) map(from: threads)
    do first = 0, 39, 4
      do i = first, first + 3
        threads(i) = omp_get_thread_num()
      end do
    end do
    call expect('a loop over chunks', all(threads == [(mod(i / 4, 3), i = 0, 39)]))
  end subroutine
end program
