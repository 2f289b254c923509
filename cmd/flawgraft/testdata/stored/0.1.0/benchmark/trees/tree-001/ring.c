#include <stdlib.h>
#include <string.h>

int ring_first(const int *slots)
{
	return slots[0];
}

int ring_mean(int sum, int count)
{
	return sum / count;
}

int ring_name_length(const char *name)
{
	char *copy = strdup(name);
	int length = 0;

	if (copy != NULL)
		length = strlen(copy);
	return length;
}

int ring_at(int index)
{
	static const int table[4] = {2, 3, 5, 7};

	if (index < 0 || index > 4)
		return 0;
	return table[index];
}

int ring_size(void)
{
	return 4;
}
