// Leaks, in a build with AddressSanitizer. Its own check comes after Criterion has recorded the
// test's result, and so fails nothing.
#ifndef TESTS_SUPPORT_LEAKS_H
#define TESTS_SUPPORT_LEAKS_H

// Fails the test if any memory is out of reach by now. In other builds it does nothing.
void expect_no_leaks(void);

#endif
