#include "samples.h"
#include "uthash.h"

typedef struct {
    int id;
    char name[20];
    UT_hash_handle hh, by_name, chosen;
} User;

static int by_id(User *a, User *b) { return a->id - b->id; }
#define IS_ODD(user) (((User *)(user))->id % 2)

int main(void) {
    User *users = NULL, *names = NULL, *odd = NULL, *user, *next;
    for (int i = 0; i < 1500; i++) {
        int id = sample() % 900;
        HASH_FIND_INT(users, &id, user);
        if (!user) {
            user = calloc(1, sizeof *user);
            user->id = id;
            sprintf(user->name, "\xfcser %0*d", id % 13, id);
            HASH_ADD_INT(users, id, user);
            HASH_ADD(by_name, names, name, strlen(user->name), user);
        } else if (i % 2) {
            HASH_DEL(users, user);
            HASH_DELETE(by_name, names, user);
            free(user);
        }
    }
    HASH_SORT(users, by_id);
    HASH_SELECT(chosen, odd, hh, users, IS_ODD);
    printf("%u users in %u buckets, %u odd\n", HASH_COUNT(users), users->hh.tbl->num_buckets, HASH_CNT(chosen, odd));
    HASH_ITER(hh, users, user, next) {
        User *same;
        HASH_FIND(by_name, names, user->name, strlen(user->name), same);
        if (user->id % 9 == 0) printf("%d %d %x %x\n", user->id, same == user, user->hh.hashv, user->by_name.hashv);
    }
    unsigned hashes[5];
    HASH_BER(names->name, 9, hashes[0]);
    HASH_SAX(names->name, 9, hashes[1]);
    HASH_FNV(names->name, 9, hashes[2]);
    HASH_OAT(names->name, 9, hashes[3]);
    HASH_SFH(names->name, 9, hashes[4]);
    digest("other functions", hashes, sizeof hashes);
}
