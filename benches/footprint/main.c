// Makes a program of any of the kernels beside it. They are linked and measured, never run.
int main(void) {}
