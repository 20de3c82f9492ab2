! The statements around a region run once for each team, and the region gets the whole team.
module orphans
contains
  subroutine add_row(row, total)
    !$omp declare target
    integer :: row(100), total, j
    !$omp parallel do reduction(+: total)
    do j = 1, 100
      total = total + row(j)
    end do
  end subroutine
end module

program fortran_teams
  use orphans
  use omp_lib
  implicit none
  integer, parameter :: rows = 6, cols = 100, threads = 40
  integer :: a(cols, rows), failures, i, j
  logical :: host

  failures = 0
  do i = 1, rows
    do j = 1, cols
      a(j, i) = i * j
    end do
  end do
  !$omp target map(from: host)
  host = omp_is_initial_device()
  !$omp end target
  call one_region
  call two_regions
  call sequential_kernel
  call nested_region
  call region_in_a_procedure
  call array_of_any_size(cols)
  call region_on_one_thread(command_argument_count() > 9)
  if (host .or. failures /= 0) stop 1
  print '(a)', 'ok'

contains

  include '../include/expect.inc'

  subroutine one_region
    integer :: total(rows), visits(rows), width(rows), s, i, j
    total = 1000
    visits = 0
    !$omp target teams distribute num_teams(3) thread_limit(threads) private(s) map(to: a) map(total, visits, width)
    do i = 1, rows
      s = 0
      visits(i) = visits(i) + 1
      !$omp parallel do reduction(+: s)
      do j = 1, cols
        s = s + a(j, i)
        if (j == cols) width(i) = omp_get_num_threads()
      end do
      total(i) = total(i) + s
    end do
    call expect('team code runs once', all(visits == 1))
    call expect('sums of rows', all(total == 1000 + sum(a, 1)))
    call expect('the inner loop has the whole team', all(width == threads))
  end subroutine

  subroutine two_regions
    integer :: row(cols), mirrored(cols, rows), width, grand, i, j
    grand = 0
    !$omp target teams distribute num_teams(2) private(row) reduction(+: grand) map(to: a) map(mirrored, width)
    do i = 1, rows
      !$omp parallel do
      do j = 1, cols
        row(j) = a(j, i)
        if (i * j == 1) width = omp_get_num_threads()
      end do
      grand = grand + row(cols)
      !$omp parallel do
      do j = 1, cols
        mirrored(j, i) = row(cols + 1 - j)
      end do
    end do
    call expect("a team's array", all(mirrored == a(cols:1:-1, :)))
    call expect('workers', width > 32)
    call expect('a reduction over teams', grand == sum(a(cols, :)))
  end subroutine

  subroutine sequential_kernel
    integer :: arrived, factor, result
    !$omp target map(from: result)
    arrived = 0
    factor = 3
    !$omp parallel num_threads(threads)
    !$omp atomic
    arrived = arrived + factor
    !$omp end parallel
    result = arrived
    !$omp end target
    call expect('a region in sequential code', result == 3 * threads)
  end subroutine

  subroutine region_in_a_procedure
    integer :: total(rows), s, i
    !$omp target teams distribute num_teams(2) private(s) map(to: a) map(from: total)
    do i = 1, rows
      s = 0
      call add_row(a(1, i), s)
      total(i) = s
    end do
    call expect('a region in a procedure', all(total == sum(a, 1)))
  end subroutine

  subroutine nested_region
    integer :: total(cols), i, j
    total = 0
    !$omp target teams distribute parallel do num_teams(2) map(total)
    do j = 1, cols
      !$omp parallel do
      do i = 1, rows
        total(j) = total(j) + i * omp_get_level()
      end do
    end do
    call expect('a region in a combined loop', all(total == rows * (rows + 1)))
  end subroutine

  subroutine array_of_any_size(n)
    integer, intent(in) :: n
    integer :: scratch(n), ends(rows), width, i, j
    !$omp target teams distribute num_teams(2) thread_limit(threads) private(scratch) map(ends, width)
    do i = 1, rows
      !$omp parallel do
      do j = 1, n
        scratch(j) = i * j
        if (i * j == 1) width = omp_get_num_threads()
      end do
      ends(i) = scratch(1) + scratch(n)
    end do
    call expect('a private array of run-time size', all(ends == a(1, :) + a(n, :)) .and. width == threads)
  end subroutine

  ! flang reduces over the teams inside the region, which only one thread of the block runs.
  subroutine region_on_one_thread(in_parallel)
    logical, intent(in) :: in_parallel
    integer :: total, j
    total = 0
    !$omp target teams distribute parallel do num_teams(3) if(parallel: in_parallel) reduction(+: total)
    do j = 1, cols
      total = total + j * omp_get_num_threads()
    end do
    call expect('a reduction over teams of one thread', total == sum(a(:, 1)))
  end subroutine
end program
