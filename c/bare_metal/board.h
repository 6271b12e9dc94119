// What example.c asks of your board.
#ifndef BOARD_H
#define BOARD_H

#include "yolith.h"

// The core's registers, such as 0x40000000 on a Zynq-7000's GP0 port. They must be mapped as device memory.
volatile uint32_t *board_registers(void);

// These act on every level of cache, as Xil_DCacheFlushRange and Xil_DCacheInvalidateRange do, and end with a barrier.
void board_flush(uint8_t *start, size_t size);
void board_invalidate(uint8_t *start, size_t size);

// Gives the next picture, or returns false when there are no more.
bool board_next_picture(yolith_picture *picture);

void board_show(const yolith_network *network, const yolith_detection *detections, size_t count);
void board_complain(const char *message);

#endif
