/* The heap, strings, formats, run-time arrays and jumps into loops. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { int key; struct node *left, *right; };

static struct node *insert(struct node *tree, int key) {
    if (!tree) {
        tree = calloc(1, sizeof *tree);
        tree->key = key;
    } else if (key < tree->key) tree->left = insert(tree->left, key);
    else tree->right = insert(tree->right, key);
    return tree;
}

static void mirror_and_free(struct node *tree) {
    if (!tree) return;
    struct node *left = tree->left;
    tree->left = tree->right, tree->right = left;
    mirror_and_free(tree->left);
    printf("%+4d|%-4x|%03o\n", tree->key, tree->key, tree->key & 63);
    mirror_and_free(tree->right);
    free(tree);
}

int main(int argc, char **argv) {
    int n, c, lines = 0;
    char word[16], copy[32];
    int got = scanf("%d %15s", &n, word);
    assert(got == 2 && argc == 1 && argv[1] == NULL);
    struct node *tree = NULL;
    for (int i = 0; i < n; i++) {
        int row[i + 1];
        for (int j = 0; j <= i; j++) row[j] = (i * 37 + j * 11) % 23 - 9;
        tree = insert(tree, row[i / 2]);
    }
    mirror_and_free(tree);
    memset(copy, '.', sizeof copy);
    memcpy(copy + 2, word, strlen(word) + 1);
    memmove(copy + 1, copy + 2, strlen(word));
    printf("%s|%8.3s|%c|%zu|%d%%\n", copy, word, word[0], strlen(copy), memcmp(word, "help", 4) < 0);
    if (n & 1) goto middle;
    while ((c = getchar()) != EOF) {
        putchar(c >= 'a' ? c - 32 : c);
        if (c == '\n')
        middle:
            lines++;
    }
    puts("done");
    exit(40 + lines);
}
