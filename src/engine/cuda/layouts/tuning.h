/* Every tuned figure of the GPU layouts. They were fitted on an H200. Costs are in cycles of one
 * multiprocessor, and the clock, the bandwidth and the caches come from the device, so that they carry over
 * roughly to other cards. */
#ifndef WEFT_CUDA_LAYOUTS_TUNING_H
#define WEFT_CUDA_LAYOUTS_TUNING_H

#define TUNED static const double

/* The device */
TUNED BANDWIDTH_REACHED = 0.8958; /* of the memory's peak */
TUNED LAUNCH_MICROSECONDS = 1.2;
TUNED SECTOR_CYCLES = 1.55;  /* for a scattered read of x from the L2 cache */
TUNED L1_KEEPS = 0.66;       /* of a multiprocessor's shared memory: so much of x stays in the L1 cache */
TUNED L2_KEEPS = 0.5;        /* of the L2 cache: so much stays from one multiply to the next */
TUNED STREAMING_SHARE = 0.7; /* of the L2 cache: a larger matrix is read evict-first */
TUNED HEAVY_VECTORS = 0.35;  /* of the L2 cache: larger ones drive a streamed matrix out between multiplies */

/* Any layout */
TUNED BYTES_ALLOWED = 1.15;  /* of its CSR bytes, that an encoded matrix may take */
TUNED BYTES_SLACK = 4096;    /* beside those */
TUNED SMALL_ENTRIES = 26000; /* a multiprocessor: up to here, latency counts for more than bytes */
TUNED MANY_ENTRIES = 52000;  /* a multiprocessor: from here, its warps come in several waves */
TUNED LONG_MEAN_ROW = 64;    /* from here, a warp is mostly within one row */
TUNED SHARED_LINES = 0.85;   /* of x, an entry: with fewer, a warp's lanes share some */
TUNED SCATTERED = 0.25;      /* sectors of x an entry, from which columns count as scattered */

/* Columns are scattered nearby if few entries take so many times the sectors that many do, a warp reads so
 * many lines an entry, and no row is so many times the mean. */
TUNED NEARBY_REUSE = 1.3, NEARBY_LINES = 0.75, NEARBY_SKEW = 10;

/* Segments: the estimate */
TUNED PAGED_INDEX_BYTES = 2.4, LOCAL_INDEX_BYTES = 2.3;          /* with the marks */
TUNED SEGMENT_ENTRIES = 8300, NEARBY_SEGMENT_ENTRIES = 16000;    /* that share their reads of x */
TUNED SEGMENT_GATHER_COST = 1.27, SEGMENT_CYCLES_A_BYTE = 0.026; /* of the L2 cache */
TUNED SEGMENT_CYCLES_A_ROW = 0.09, SEGMENT_CYCLES_A_SLOT = 0.51;
TUNED SINGLE_SLOT_COST = 0.7;        /* of that, in single precision */
TUNED SEGMENT_CYCLES_A_LINE = 0.06;  /* of x in a warp's gather */
TUNED LISTING_CYCLES_A_BYTE = 0.054; /* of y */
TUNED CROSSING_COST = 1.27;          /* of those cycles, where rows cross groups */
TUNED SEGMENT_LAUNCHES = 2.4;
TUNED TEXTURE_L2_SHARE = 0.6; /* a texture pays if this much of the L2 cache's time exceeds the memory's */

/* Segments: the encoding */
TUNED SPILLS_ALLOWED = 0.3; /* of the groups: a spilled one is larger than a full one, and waits twice */
TUNED WHOLE_ROW_PADDING = 0.04;
TUNED HUGE_L2_SIZES = 20, HUGE_PADDING = 0.09; /* finalizing costs more once y has left the L2 cache */
TUNED ENTRIES_AN_EMPTY_ROW = 12;               /* with fewer, the other rows are listed */

/* Segments: a small matrix */
TUNED VERY_SHORT_ROW = 6;  /* such rows take the fine grain */
TUNED SMALL_WARPS = 4;     /* of a block */
TUNED SMALL_PADDING = 0.3; /* to keep rows within a group */

/* Segments: a large matrix */
TUNED HEAVY_Y_SHARE = 0.15; /* of the bytes */
TUNED LONG_ROW_TURNS = 5, BRIEF_TURNS = 2;
TUNED FAR_WARPS = 8; /* of a block, where x outgrows the L2 cache */

/* Slices: the estimate */
TUNED NEAR_CODE_BYTES = 2, FAR_CODE_BYTES = 4;
TUNED SLICE_GROUPS = 3;       /* of the survey's: if one has a far step, the slice's codes are far */
TUNED SHARING_SECTORS = 0.04; /* an entry: rows that read so little of x share most of their lists */
TUNED SHARED_CODES = 0.35;
TUNED SKEWED_ROW = 50, SKEWED_PADDING = 1.1; /* where the longest row is so many times the mean */
TUNED SLICE_BYTES_A_ROW = 3;
TUNED SLICE_BLOCK_ENTRIES = 3300, STRAND_ENTRIES = 4900;      /* that share their reads of x */
TUNED SLICE_GATHER_COST = 1.12, SLICE_CYCLES_A_BYTE = 0.0226; /* of the L2 cache */
TUNED LEAST_GATHER_SHARE = 0.5; /* that is left where a warp reads whole lines of x */
TUNED SLICE_CYCLES_A_ROW = 1.3, SLICE_CYCLES_AN_ENTRY = 0.1, SLICE_CYCLES_A_LINE = 0.225;
TUNED SLICE_WAIT_A_ROW = 1.3, SLICE_WAIT_A_FAR_ENTRY = 0.3; /* cycles, where the matrix comes from memory */
TUNED SLICE_LAUNCHES = 2;

/* Slices: the encoding */
TUNED WINDOW_ROWS = 512;
TUNED WIDEST_VALUES_WIDTH = 25;                  /* of a large matrix's slices, in complex double */
TUNED FEW_ENTRIES = 4300, FEW_ENTRIES_WIDTH = 8; /* a multiprocessor: so few are spread over more warps */
TUNED FEW_NEARBY_ENTRIES = 3000;                 /* the same in strands */
TUNED ONE_BATCH_ENTRIES = 8500; /* a multiprocessor: up to here, all its entries are in flight at once */
TUNED TWO_BATCH_ROW = 16;       /* past that, a longer mean row takes two batches */
TUNED WIDE_WARPS = 32, ONE_VALUE_WIDE_WARPS = 40; /* that a multiprocessor holds with the wide batch */
TUNED CROWDED_WAVES = 1.1, NARROW_WAVES = 1.5; /* of those: between these, the narrow batch makes them one */
TUNED NARROW_STRAND_WAVES = 0.6;               /* in strands, from here on */
TUNED VERY_SHORT_MEAN = 4.5, SHORT_MEAN = 9.7; /* row lengths */

/* Panels */
TUNED PANEL_STAGE_SHARE = 1.0 / 3; /* of shared memory, for finished rows */
TUNED PANEL_WIDTH_SHARE = 0.8;     /* of the rest, if there are several: the L1 cache needs room too */
TUNED PANEL_CYCLES_A_SLOT = 0.26, PANEL_CYCLES_A_SUM = 2.9, PANEL_CYCLES_A_ROW = 0.56;
TUNED PANEL_CONFLICT_CYCLES = 1.35;  /* where a long row's columns are neighbours, and so in few banks */
TUNED PANEL_CYCLES_AN_X_BYTE = 0.07; /* a block multiplies nothing while it loads a panel */
TUNED SPREAD_ROW_GROUPS = 2;         /* that the mean row fills: then half the groups or more can be spread */
TUNED ONE_PANEL_LAUNCHES = 3, PANELS_LAUNCHES = 6;

/* Diagonals. One costs every row, and an entry left off costs about three stored ones. A constant costs a
 * third of that again. */
TUNED STORED_FILL = 0.3, CONSTANT_FILL = 0.1; /* of the rows */
TUNED LEAST_DIAGONAL_ENTRIES = 7500;          /* a multiprocessor: with fewer, slices are as quick */
TUNED AGREEMENT = 0.9;                        /* of a diagonal's entries */
TUNED MIRROR_COST = 0.2;                      /* of a stored diagonal's */
TUNED CACHED_DIAGONALS_COST = 0.72;           /* of the time that they would take from memory */
TUNED LONG_STENCIL = 16;                      /* diagonals: with more, smaller blocks end more evenly */
TUNED DIAGONAL_CYCLES_A_ROW = 0.03;
TUNED STORED_WAIT_MICROSECONDS = 0.14, DIAGONAL_WAIT_MICROSECONDS = 0.04; /* for one load after another */
TUNED CROSSING_REMAINDER_LAUNCHES = 2;
TUNED NEGLIGIBLE_REMAINDER = 0.001; /* of the entries */
TUNED REMAINDER_COST = 1.5;         /* over its share of segments' */

/* Tiles */
TUNED TILE_L1_BYTES = 32 << 10; /* that shared memory leaves to the cache */
TUNED TILE_INDEX_BYTES = 4.2;
TUNED ROUND_ENTRIES = 3800, LEAST_ROUNDS = 16, MOST_ROUNDS = 160;
TUNED LEAST_TILE_SECTORS = 0.4; /* an entry */
TUNED BUCKET_PADDING = 2.3;     /* entries */
TUNED MOST_BUCKETS = 0.25; /* an entry: the encoder counts each, in no more memory than the entries take */
TUNED TILE_CYCLES_AN_ENTRY = 0.245, TILE_CYCLES_A_SECTOR = 0.945, TILE_CYCLES_A_BYTE = 0.026;
TUNED TILE_CYCLES_A_ROW = 1.2, TILE_CYCLES_AN_UNDIVIDED_ROW = 0.7;
TUNED UNEVEN_TILES = 1.1;     /* of those cycles, for entries that share a line of x */
TUNED WHOLE_ROW_SHARE = 0.02; /* of a tile's entries: tiles are cut between rows if none is longer */
TUNED UNDIVIDED_FILL = 0.67;  /* of the rounds, that a row with one accumulator may take */
TUNED UNDIVIDED_ROUNDS = 8;   /* for each entry of such a row, so that few wait */
TUNED UNDIVIDED_ROUND_ENTRIES = 2048;
TUNED WAVE_READS = 0.2; /* of x, that each further wave makes from memory */
TUNED TILE_MEMORY_COST = 1.1;
TUNED FAR_TILE_BYTES_ALLOWED = 1.6; /* where x does not stay in the L2 cache, so that tiles gain most */
TUNED TILE_LAUNCHES = 3.7, FINALIZED_TILE_LAUNCHES = 6.4;

/* Plain CSR */
TUNED PLAIN_UNITS = 96; /* a multiprocessor, at most */

/* SpMM */
TUNED SPMM_SCRATCH_BYTES = 32 << 20; /* for all of a launch's strips; one strip may take more */
TUNED NARROW_COLUMNS = 24;           /* past these, and a line of X, plain CSR is quicker than slices */

/* SpMM in slices. Short pieces cut the latency of a small multiply, and long ones the partial sums of a large
 * one. */
TUNED SHORT_PIECE_ENTRIES = 30000, MIDDLING_PIECE_ENTRIES = 100000; /* a multiprocessor */
TUNED SHORT_PIECE = 32, MIDDLING_PIECE = 64, LONG_PIECE = 128;
TUNED SPMM_SHORT_ROW = 4;
TUNED BRIEF_PRODUCTS = 12000; /* a multiprocessor, of an entry and a column */
TUNED LEAST_TURNED_COLUMNS = 4, BRIEF_UNTURNED_COLUMNS = 2;
TUNED STACKED_SHARE = 0.65;        /* of the entries, that must be spared their loads of X */
TUNED STACKED_ENTRIES = 8000;      /* a multiprocessor: with fewer, stacks leave it short of threads */
TUNED LONGEST_STACKED_ROW = 16384; /* one warp compares it with the last */

/* SpMM on plain CSR. A share is a warp's items. */
TUNED SHARING_WARPS = 24; /* a multiprocessor, that shares shrink to provide */
TUNED LEAST_WIDE_SHARE = 16, WIDE_SHARE = 128;
TUNED LONG_ROW_SHARE = 512, LONG_ROW_WAVES = 2;
TUNED LARGE_SHARE = 256, LARGE_SHARE_WAVES = 12;
TUNED TURNED_WIDE_COLUMNS = 64,
      TURNED_ENTRIES = 12; /* for each row and column: these repay turning X and Y */

#undef TUNED

#endif
