! Whether to run a part. The includer's `only` names one, or is blank for all.
logical function wanted(part)
  character(*), intent(in) :: part
  wanted = only == '' .or. only == part
end function
