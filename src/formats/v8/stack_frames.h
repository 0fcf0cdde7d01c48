/*
 * v8/stack_frames.h
 *		A trace's own table of stacks, which React Native's Hermes writes.
 *
 *		"stackFrames": {"2": {"name": "price(app.js:7:3)", "parent": 1}, ...}
 *
 * Each entry is a node of a call tree, and a sample names one in its "sf".
 */
#ifndef PROFILE_V8_STACK_FRAMES_H
#define PROFILE_V8_STACK_FRAMES_H

#include "formats/v8/nodes.h"

/* The number of the node that an id names, whether or not it is defined. */
extern uint32 stack_frame_number(V8Nodes *nodes, Str id);

/* Defines the nodes of the table, given as JSON. */
extern void read_stack_frames(V8Nodes *nodes, Str table);

#endif
