/* Reading input, and the parts of the library that exercises use. */
// input: 3
// input: ada 36 1.5e2
// input: bob -7 .25
// input: cy 0x1f -3
// input: 10,20;rest of the line
// input: 1 2 3 4 5
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <locale.h>

typedef struct { char name[8]; int age; double score; } Row;
static int by_score(const void *a, const void *b) { return (((Row *)a)->score > ((Row *)b)->score) - (((Row *)a)->score < ((Row *)b)->score); }

int main(void) {
    int n, a, b, sum = 0;
    char line[64], *end;
    Row rows[3];
    setlocale(LC_ALL, "");
    setvbuf(stdout, NULL, _IONBF, 0);
    assert(scanf("%d", &n) == 1);
    for (Row *r = rows; r < rows + n; r++) scanf("%7s %i %lf", r->name, &r->age, &r->score);
    qsort(rows, n, sizeof *rows, by_score);
    Row *found = bsearch(&(Row){.score = .25}, rows, n, sizeof *rows, by_score);
    printf("%-5s|%5d|%e|%s\n", rows->name, rows->age, rows[2].score, found->name);
    scanf(" %d,%d;", &a, &b);
    fgets(line, sizeof line, stdin);
    for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) printf("[%s]", word);
    ungetc(getchar(), stdin);
    while (scanf("%d", &n) != EOF) sum += n;
    printf("%d %d %d\n", a + b, sum, !!feof(stdin));
    long large = strtol("99999999999999999999x", &end, 10);
    printf("%ld %d %s", large, errno == ERANGE, end);
    printf(" %lu %g %d %" PRId64 "\n", strtoul("zz", NULL, 36), atof("1e-3"), atoi(" -12a"), (int64_t)atoll("123456789012"));
    snprintf(line, sizeof line, "%05.1f:%#x", 3.14159, 255);
    sscanf(line, "%d.%*d:%x", &a, &b);
    printf("%s %d %d %s %zu %d\n", line, a, b, strrchr(strdup(line), ':'), strcspn(line, "x"), !strcasecmp("Ab", "aB"));
    printf("%.6f %.6f %.6f %.6f %ld %g %zu\n", sin(sum), pow(sum, .3), log(sum), atan2(sum, -1), lround(sum / 2.0), fmod(sum, 4), wcslen(L"wide"));
    srand(time(NULL));
    clock_t start = clock();
    struct timeval now;
    struct timespec tick;
    printf("%d %d %d %d\n", rand() % 6 < 6, clock() >= start, gettimeofday(&now, NULL), clock_gettime(CLOCK_MONOTONIC, &tick));
    time_t then = 1000000000;
    strftime(line, sizeof line, "%Y-%m-%d %H:%M:%S %A", gmtime(&then));
    printf("%s %d %d %d\n", line, localtime(&then)->tm_year, !fopen("/no/such/file", "r"), !getenv("NO_SUCH_NAME"));
    write(1, "written\n", 8);
}
