! What flang emits differently from clang: loops that the runtime drives, kernels that it marks
! SPMD by itself, and generic kernels with no wrapper and no globalization.
program fortran
  use omp_lib
  implicit none
  integer, parameter :: most = 301
  integer, parameter :: trips(4) = [0, 1, 37, most]
  integer :: failures = 0, t
  logical :: on_host

  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  if (on_host) then
    print '(a)', 'a target region ran on the host'
    stop 2
  end if

  do t = 1, size(trips)
    call loops(trips(t))
    call reductions(trips(t))
  end do
  call distribute_then_parallel()
  call synchronization()
  if (failures > 0) stop 1
  print '(a)', 'ok'

contains

  subroutine expect(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got, want
    if (got == want) return
    failures = failures + 1
    if (failures <= 10) print '(a, ": got ", i0, ", want ", i0)', what, got, want
  end subroutine

  ! Each loop adds its own decimal digit, so a miss or a repeat shows which one it was.
  subroutine loops(n)
    integer, value :: n
    integer :: visits(most), i
    integer(8) :: wide
    visits = 0
    !$omp target teams distribute parallel do
    do i = 1, n
      visits(i) = visits(i) + 1
    end do
    !$omp target teams distribute parallel do num_teams(3) thread_limit(33)
    do wide = int(n, 8), 1_8, -1_8
      visits(wide) = visits(wide) + 10
    end do
    !$omp target teams distribute num_teams(4)
    do i = 1, n
      visits(i) = visits(i) + 100
    end do
    !$omp target parallel do num_threads(20) schedule(dynamic, 2)
    do i = 3, 3 * n, 3
      visits(i / 3) = visits(i / 3) + 1000
    end do
    do i = 1, most
      call expect('visits', visits(i), merge(1111, 0, i <= n))
    end do
  end subroutine

  subroutine reductions(n)
    integer, value :: n
    integer :: total, top, inner, i, j
    real(8) :: half
    total = 5
    top = -1
    half = 0
    inner = 0
    !$omp target teams distribute parallel do num_teams(5) thread_limit(40) &
    !$omp reduction(+: total, half) reduction(max: top)
    do i = 1, n
      total = total + i
      half = half + 0.5d0
      top = max(top, i)
    end do
    call expect('sum across teams', total, 5 + n * (n + 1) / 2)
    call expect('real sum across teams', nint(2 * half), n)
    call expect('maximum across teams', top, merge(n, -1, n > 0))
    !$omp target parallel do collapse(2) num_threads(70) reduction(+: inner) map(inner)
    do j = 1, 3
      do i = 1, n
        inner = inner + j
      end do
    end do
    call expect('sum in one team', inner, 6 * n)
    total = 0
    !$omp target teams distribute num_teams(3) reduction(+: total)
    do i = 1, n
      total = total + 2
    end do
    call expect('sum over distribute', total, 2 * n)
  end subroutine

  subroutine distribute_then_parallel()
    integer :: grid(50, 7), row, column
    grid = 0
    !$omp target teams distribute num_teams(3) thread_limit(40)
    do row = 1, 7
      !$omp parallel do
      do column = 1, 50
        grid(column, row) = grid(column, row) + 100 * row + column
      end do
    end do
    do row = 1, 7
      do column = 1, 50
        call expect('grid', grid(column, row), 100 * row + column)
      end do
    end do
  end subroutine

  subroutine synchronization()
    integer :: width, arrived, once, guarded, doubled
    arrived = 0
    once = 0
    !$omp target parallel num_threads(70) map(width, arrived, once)
    !$omp atomic
    arrived = arrived + 1
    !$omp barrier
    !$omp single
    once = once + arrived
    !$omp end single
    !$omp masked
    width = omp_get_num_threads()
    !$omp end masked
    !$omp end target parallel
    call expect('arrivals', arrived, width)
    call expect('arrivals seen by single', once, width)

    arrived = 0
    !$omp target parallel do num_threads(70) map(width, arrived)
    do once = 1, 100
      !$omp atomic
      arrived = arrived + 1
      if (once == 1) width = omp_get_num_threads()
    end do
    call expect('threads in an SPMD kernel', width, 70)
    call expect('atomic updates', arrived, 100)

    !$omp target map(width, guarded, doubled)
    guarded = 100
    !$omp parallel
    !$omp atomic
    guarded = guarded + 1
    if (omp_get_thread_num() == 0) width = omp_get_num_threads()
    !$omp end parallel
    ! Not in place: OpenMPOpt lets the whole team read what thread 0 is about to write.
    doubled = 2 * guarded
    !$omp end target
    call expect('a region in a generic kernel', doubled, 2 * (100 + width))
  end subroutine
end program
