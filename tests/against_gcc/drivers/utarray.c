#include "samples.h"
#include "utarray.h"
#include "utringbuffer.h"
#include "utstring.h"

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

int main(void) {
    UT_array *numbers, *words;
    UT_ringbuffer *recent;
    UT_string *text, *word;
    utarray_new(numbers, &ut_int_icd);
    utarray_new(words, &ut_str_icd);
    utringbuffer_new(recent, 7, &ut_int_icd);
    utstring_new(text);
    utstring_new(word);
    for (int i = 0; i < 300; i++) {
        int value = sample() % 500;
        utarray_insert(numbers, &value, value % (utarray_len(numbers) + 1));
        if (i % 7 == 6) utarray_erase(numbers, 1, 2);
        utringbuffer_push_back(recent, &value);
        utstring_clear(word);
        utstring_printf(word, "%x/%.2f;", value, value / 8.0);
        utarray_push_back(words, &utstring_body(word));
        utstring_concat(text, word);
    }
    digest("inserted", utarray_front(numbers), utarray_len(numbers) * sizeof(int));
    utarray_sort(numbers, by_value);
    for (int key = 0; key < 60; key++) putchar(utarray_find(numbers, &key, by_value) ? '#' : '.');
    for (int *p = NULL; (p = utringbuffer_next(recent, p));) printf(" %d", *p);
    utarray_sort(words, by_text);
    utarray_resize(words, 12);
    for (char **p = NULL; (p = utarray_prev(words, p));) puts(*p);
    digest("text", utstring_body(text), utstring_len(text));
    for (long at = -1; (at = utstring_find(text, at + 1, ".00;1", 5)) >= 0;) printf("%ld ", at);
    printf("%ld\n", utstring_findR(text, -1, "5;", 2));
    utarray_free(words);
    utstring_free(text);
}
