/* Replays typing, cursor keys, mouse selections and undo in an stb_textedit text box. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
#define STB_TEXTEDIT_CHARTYPE char
#include <stb/stb_textedit.h>
static volatile uint32_t seed = 137863;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

typedef struct { int length; char text[2048]; } document;

static void layout_row(StbTexteditRow *row, document *d, int start) {
    int end = start;
    while (end < d->length && d->text[end++] != '\n') {}
    *row = (StbTexteditRow){0, 8.0f * (end - start), 12, 0, 12, end - start};
}

static void delete_chars(document *d, int at, int n) {
    memmove(d->text + at, d->text + at + n, d->length - at - n);
    d->length -= n;
}

static int insert_chars(document *d, int at, const char *chars, int n) {
    if (d->length + n > (int)sizeof d->text) return 0;
    memmove(d->text + at + n, d->text + at, d->length - at);
    memcpy(d->text + at, chars, n);
    d->length += n;
    return 1;
}

enum { STB_TEXTEDIT_K_LEFT = 256, STB_TEXTEDIT_K_RIGHT, STB_TEXTEDIT_K_UP, STB_TEXTEDIT_K_DOWN,
       STB_TEXTEDIT_K_LINESTART, STB_TEXTEDIT_K_LINEEND, STB_TEXTEDIT_K_DELETE, STB_TEXTEDIT_K_BACKSPACE,
       STB_TEXTEDIT_K_UNDO, STB_TEXTEDIT_K_REDO, STB_TEXTEDIT_K_TEXTSTART, STB_TEXTEDIT_K_TEXTEND,
       STB_TEXTEDIT_K_PGUP, STB_TEXTEDIT_K_PGDOWN, STB_TEXTEDIT_K_SHIFT = 512 };
#define STB_TEXTEDIT_STRING document
#define STB_TEXTEDIT_STRINGLEN(d) ((d)->length)
#define STB_TEXTEDIT_LAYOUTROW layout_row
#define STB_TEXTEDIT_GETWIDTH(d, row, i) 8.0f
#define STB_TEXTEDIT_KEYTOTEXT(k) ((k) < 128 ? (k) : -1)
#define STB_TEXTEDIT_GETCHAR(d, i) ((d)->text[i])
#define STB_TEXTEDIT_NEWLINE '\n'
#define STB_TEXTEDIT_DELETECHARS delete_chars
#define STB_TEXTEDIT_INSERTCHARS insert_chars
#define STB_TEXTEDIT_IMPLEMENTATION
#include <stb/stb_textedit.h>

int main(void) {
    static document doc;
    static STB_TexteditState box;
    uint32_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        doc.length = 0;
        stb_textedit_initialize_state(&box, 0);
        stb_textedit_paste(&doc, &box, "Dear reader,\n\nYours\n", 20);
        for (int event = 0; event < 2400; event++) {
            uint32_t kind = rnd() % 100, r = rnd();
            if (kind < 45) stb_textedit_key(&doc, &box, r % 20 == 0 ? '\n' : 'a' + r % 26);
            else if (kind < 88) stb_textedit_key(&doc, &box, STB_TEXTEDIT_K_LEFT + r % 10);
            else {
                float x = r % 200, y = (r >> 8) % 300;
                stb_textedit_click(&doc, &box, x, y);
                if (kind > 96) stb_textedit_drag(&doc, &box, x + 20, y);
            }
            sum = sum * 31 + box.cursor;
        }
        for (int i = 0; i < doc.length; i++) sum = sum * 31 + (unsigned char)doc.text[i];
    }
    printf("length %d\nchecksum %08x\n", doc.length, (unsigned)sum);
    return 0;
}
