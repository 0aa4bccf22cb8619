testthat::test_check("exacthmm")
