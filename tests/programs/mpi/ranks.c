// Usage: ranks echo|crash|hold. Rank 0 shares a number from its input; rank 1 crashes; or all wait for rank 0's input.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rank;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "crash") == 0 && rank == 1)
    raise(SIGSEGV);  // @crash
  if (strcmp(argv[1], "hold") == 0)
    dprintf(STDOUT_FILENO, "rank %d is process %d\n", rank, getpid());
  int number = 0;
  if (rank == 0 && strcmp(argv[1], "crash") != 0 && scanf("%d", &number) != 1)
    number = -1;
  MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  dprintf(STDOUT_FILENO, "rank %d has %d\n", rank, number);  // @shared
  MPI_Finalize();
}
