/*
 * report.h
 *		Prints what pgprofile check has found, for a person or for a program.
 */
#ifndef PGPROFILE_COMMANDS_REPORT_H
#define PGPROFILE_COMMANDS_REPORT_H

#include "pgprofile/commands/comparison.h"

typedef struct CheckReport
{
	Comparison *comparisons;
	int count;
	Outcome outcome; /* the most important of theirs */
	double min_delta;
} CheckReport;

extern void print_as_text(const CheckReport *report);
extern void print_as_markdown(const CheckReport *report);
extern void print_as_json(const CheckReport *report);

#endif
