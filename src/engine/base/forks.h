/* Keeps a fork from copying work that is half done. Only the thread that forks comes along, so in the child
 * nothing would finish that work or release its locks. */
#ifndef WEFT_BASE_FORKS_H
#define WEFT_BASE_FORKS_H

/* A fork on another thread waits while this one is between the two calls. They nest, and any number of
 * threads may be between them. Enter before taking a lock. Inside, never call the program back, load a
 * library, or wait for a thread that has yet to enter, such as a worker. */
void forks_defer(void);
void forks_allow(void);

#endif
