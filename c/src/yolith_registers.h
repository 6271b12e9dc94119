/* The registers of the Yolith core. Every access is a whole, aligned 32-bit word. Written by Yolith. */
#ifndef YOLITH_REGISTERS_H
#define YOLITH_REGISTERS_H

#define YOLITH_IDENTITY                  0x594C5448u /* what its register holds */
#define YOLITH_ADDRESS_BITS              0x14u /* of the register port */
#define YOLITH_NO_BREAKPOINT             0xFFFu
#define YOLITH_EXTENSIONS                0x01u /* of the instruction set; a core also runs programs made for fewer */
#define YOLITH_EXTENSION_STEP            0x33B78B81u /* what each adds to any core's fingerprint */

#define YOLITH_REG_IDENTITY              0x00u /* ro: the letters "YLTH" */
#define YOLITH_REG_FINGERPRINT           0x04u /* ro: a hash of the instruction set and the core's parameters */
#define YOLITH_REG_SCRATCH               0x08u /* rw: holds any value; a driver marks the core as its own here, and the self-test checks the bus */
#define YOLITH_REG_COMMAND               0x0Cu /* wo: `Command` bits */
#define YOLITH_REG_STATUS                0x10u /* ro: `Status` bits */
#define YOLITH_REG_INTERRUPT             0x14u /* w1c: pending `Interrupt` bits */
#define YOLITH_REG_INTERRUPT_ENABLE      0x18u /* rw: the `Interrupt` bits that drive the `irq` pin */
#define YOLITH_REG_ERROR                 0x1Cu /* ro: the `Error` that ended the last frame */
#define YOLITH_REG_PC                    0x20u /* ro: the next instruction to be dispatched, or the illegal one */
#define YOLITH_REG_BREAKPOINT            0x24u /* rw: freeze before this instruction, once all earlier ones have retired; 0xFFF for never */
#define YOLITH_REG_CYCLES                0x28u /* ro: cycles since the start command, without those spent frozen */
#define YOLITH_REG_BASE0                 0x30u /* rw: address of the constants, a multiple of 4 KB; writable while not busy */
#define YOLITH_REG_BASE1                 0x34u /* rw: address of the intermediate feature maps, with the same rules */
#define YOLITH_REG_BASE2                 0x38u /* rw: address of the input picture, with the same rules */
#define YOLITH_REG_BASE3                 0x3Cu /* rw: address of the output maps, with the same rules */

#define YOLITH_COMMAND_START             0x01u
#define YOLITH_COMMAND_RESUME            0x02u
#define YOLITH_COMMAND_SOFT_RESET        0x04u

#define YOLITH_STATUS_BUSY               0x01u
#define YOLITH_STATUS_DONE               0x02u
#define YOLITH_STATUS_FROZEN             0x04u
#define YOLITH_STATUS_FAILED             0x08u
#define YOLITH_STATUS_REJECTED           0x10u

#define YOLITH_INTERRUPT_DONE            0x01u
#define YOLITH_INTERRUPT_FROZEN          0x02u
#define YOLITH_INTERRUPT_FAILED          0x04u

#define YOLITH_ERROR_NONE                0x00u
#define YOLITH_ERROR_ILLEGAL_INSTRUCTION 0x01u
#define YOLITH_ERROR_READ_SLVERR         0x02u
#define YOLITH_ERROR_READ_DECERR         0x03u
#define YOLITH_ERROR_WRITE_SLVERR        0x04u
#define YOLITH_ERROR_WRITE_DECERR        0x05u

#define YOLITH_TRACE_LOAD_START          0x00u
#define YOLITH_TRACE_LOAD_END            0x01u
#define YOLITH_TRACE_COMPUTE_START       0x02u
#define YOLITH_TRACE_COMPUTE_END         0x03u
#define YOLITH_TRACE_RETIRED             0x04u
#define YOLITH_TRACE_BUSY                0x05u
#define YOLITH_TRACE_WAIT_DEPENDENCY     0x06u
#define YOLITH_TRACE_WAIT_INPUT          0x07u
#define YOLITH_TRACE_WAIT_WEIGHTS        0x08u
#define YOLITH_TRACE_WAIT_OUTPUT         0x09u
#define YOLITH_TRACE_INPUT_WORDS         0x0Au
#define YOLITH_TRACE_WEIGHT_BEATS        0x0Bu
#define YOLITH_TRACE_SIDE_WORDS          0x0Cu
#define YOLITH_TRACE_OUTPUT_WORDS        0x0Du

/* Instructions can only be written, and the trace only read. An engine's trace counts its own alone. */
#define YOLITH_INSTRUCTION_WINDOW        0x40000u
#define YOLITH_INSTRUCTION_STRIDE        0x80u
#define YOLITH_INSTRUCTION_WORDS         0x18u
#define YOLITH_INSTRUCTION_OFFSET(index, word) (0x40000u + 128u * (index) + 4u * (word))
#define YOLITH_TRACE_COLUMNS             0x0Eu
#define YOLITH_TRACE_OFFSET(engine, index, column) (0x80000u + 64u * (engine) + 128u * (index) + 4u * (column))

#endif
