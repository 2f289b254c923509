#include <stdlib.h>

struct stack {
	int *items;
	size_t count, capacity;
};

struct stack *stack_new(size_t capacity)
{
	struct stack *s = malloc(sizeof *s);

	if (!s)
		return NULL;
	s->items = calloc(capacity, sizeof *s->items);
	if (!s->items) {
		free(s);
		return NULL;
	}
	s->count = 0;
	s->capacity = capacity;
	return s;
}

int stack_push(struct stack *s, int value)
{
	if (s->count >= s->capacity)
		return -1;
	s->items[s->count++] = value;
	return 0;
}
