// For run_kernels: the kinds of type and storage that clang describes for OpenCL C.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef enum { Falling = -1, Rising = 1 } Trend;

struct Particle {
  char tag[4];
  float3 place;
  union {
    uint bits;
    float mass;
  };
  global uint* home;
};

constant short steps[2][3] = {{1, 2, 3}, {-4, -5, -6}};
global long launches = 41;

struct Particle moved(struct Particle particle, float distance) {
  particle.place.x += distance;  // @move
  return particle;
}

kernel void values(global uint* out, uint turns) {
  local int tile[8];
  size_t id = get_local_id(0);
  local int* mine = &tile[id];
  *mine = 10 * id;
  barrier(CLK_LOCAL_MEM_FENCE);
  struct Particle particle = {"abc", (float3)(1, 2, id), {.mass = 2}, out + id};
  Trend trend = id % 2 ? Rising : Falling;
  uchar4 colour = (uchar4)(65, 200, id, 0);
  double2 wide = (double2)(0.1, -1e300);
  half small = (half)id / 4;
  ulong large = ULONG_MAX - id;
  bool odd = id % 2;
  int* anywhere = odd ? (int*)mine : (int*)&particle.bits;
  particle = moved(particle, turns);  // @call
  switch (id) {
    case 3: {
      short depth = steps[1][id - 1];
      out[id] = depth + launches;  // @case
      break;
    }
    default:
      out[id] = particle.place.x;  // @default
  }
}
