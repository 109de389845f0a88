// Summaries of timings.
#ifndef TOOL_STATISTICS_H
#define TOOL_STATISTICS_H

// Sorts `values`, of which there is at least one.
double tool_median(double *values, int count);

#endif
