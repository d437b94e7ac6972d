/* The numbers of the zip format that reading and writing share, from PKWARE's APPNOTE.TXT. */
#ifndef INGOT_RUNTIME_IO_ZIP_H
#define INGOT_RUNTIME_IO_ZIP_H

/* The signature that each record starts with. */
enum {
    ZIP_HEADER = 0x04034b50,
    ZIP_ENTRY = 0x02014b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    ZIP_END = 0x06054b50
};

/* Their lengths, without names, extra fields and comments. */
enum {
    ZIP_HEADER_BYTES = 30,
    ZIP_ENTRY_BYTES = 46,
    ZIP64_END_BYTES = 56,
    ZIP64_LOCATOR_BYTES = 20,
    ZIP_END_BYTES = 22
};

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_IS_ENCRYPTED = 1, ZIP_NAME_IS_UTF8 = 1 << 11 };
/* The extra field with, in order, those of a member's size, packed size and place that are UINT32_MAX. */
enum { ZIP64_FIELD = 1 };

#endif
