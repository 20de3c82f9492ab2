! A line that ends in `! warns: TEXT` gets one warning with that text, and no other line gets any.
! With `LLVM N` before it, that holds for one version.
subroutine chunks(numbers, n)
  use omp_lib
  integer :: numbers(100), n, i
  !$omp target parallel do schedule(static, 4) ! warns: drops the chunk size
  do i = 1, 100
    numbers(i) = omp_get_thread_num()
  end do
  !$omp target teams distribute parallel do schedule(dynamic, n) ! warns: drops the chunk size
  do i = 1, 100
    numbers(i) = omp_get_thread_num()
  end do
  !$omp target parallel do schedule(static, 1)
  do i = 1, 100
    numbers(i) = omp_get_thread_num()
  end do
  !$omp target teams distribute parallel do schedule(dynamic, 4)
  do i = 1, 100
    numbers(i) = i
  end do
  !$omp parallel do schedule(static, 4)
  do i = 1, 100
    numbers(i) = omp_get_thread_num()
  end do
end subroutine

subroutine characters(numbers, assumed)
  character(*) :: assumed
  integer :: numbers(100), i
  character :: letter
  character(5) :: word
  !$omp target ! warns: does not copy back
  word = 'hello'
  !$omp end target
  !$omp target teams distribute parallel do ! warns: does not copy back
  do i = 1, 100
    if (i == 1) letter = 'b'
  end do
  !$omp target teams distribute parallel do
  do i = 1, 100
    numbers(i) = ichar(letter) + ichar(word(2:2))
  end do
  !$omp target ! warns: only the first character
  numbers(1) = ichar(assumed(2:2))
  !$omp end target
  !$omp target nowait ! warns: does not copy back
  letter = 'd'
  !$omp end target
  !$omp target map(letter, assumed)
  letter = assumed(2:2)
  !$omp end target
end subroutine

subroutine sections(cube, fixed, n, j)
  integer :: n, j, fixed(4, 4, 4)
  integer :: cube(n, n, n) ! warns: the wrong start for cube(:,j,2)
  !$omp target update to(cube(:, j, 2))
  !$omp target update to(cube)
  !$omp target update to(cube(:, 1, 1))
  !$omp target update to(cube(:, :, 1:j))
  !$omp target update to(fixed(:, j, 2))
end subroutine

subroutine limits(numbers, n)
  integer :: numbers(100), n, i
  !$omp target teams num_teams(2) thread_limit(n) ! warns: without its thread_limit
  numbers(1) = 1
  !$omp end target teams
  !$omp target teams num_teams(n) thread_limit(7)
  numbers(1) = 1
  !$omp end target teams
  !$omp target teams distribute parallel do num_teams(2) num_threads(n)
  do i = 1, 100
    numbers(i) = i
  end do
  !$omp target teams distribute parallel do num_teams(n)
  do i = 1, 100
    numbers(i) = i
  end do
  !$omp target
  !$omp teams num_teams(2) thread_limit(n)
  numbers(1) = 1
  !$omp end teams
  !$omp end target
end subroutine

subroutine broadcast(numbers)
  integer :: numbers(100), own
  !$omp target parallel private(own) ! warns: `single` with copyprivate
  !$omp single
  own = 17
  !$omp end single copyprivate(own)
  numbers(1) = own
  !$omp end target parallel
end subroutine

subroutine reductions(total)
  integer, pointer :: total
  integer :: plain, i
  !$omp target parallel do reduction(+: total) ! LLVM 21 warns: cannot reduce
  do i = 1, 100
    total = total + i
  end do
  !$omp target parallel do reduction(+: plain)
  do i = 1, 100
    plain = plain + i
  end do
end subroutine

subroutine defaults(numbers)
  type counter
    integer :: start = 4
  end type
  type(counter) :: own
  integer :: numbers(100), i
  !$omp target teams distribute parallel do private(own) ! warns: without their default values
  do i = 1, 100
    numbers(i) = own%start
  end do
end subroutine

subroutine strings(given, grown, bytes, n)
  integer :: n
  character(3) :: fixed(8), given(n)
  character(5), allocatable :: grown(:)
  integer(1) :: bytes(5), table(3, 8)
  !$omp target ! LLVM 21 warns: an array of strings
  fixed(n) = 'abc'
  !$omp end target
  !$omp target ! LLVM 21 warns: an array of strings
  given(n) = 'abc'
  !$omp end target
  !$omp target ! LLVM 21 warns: an array of strings
  grown(n) = 'abc'
  !$omp end target
  !$omp target map(bytes(1:n))
  bytes(n) = table(2, n)
  !$omp end target
end subroutine
