int ring_first(const int *), ring_mean(int, int), ring_name_length(const char *);

int main(int argc, char **argv)
{
	return ring_first(0) + ring_mean(6, argc + 1) + ring_name_length("ab") - 4;
}
