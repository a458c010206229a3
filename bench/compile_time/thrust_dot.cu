// A user's dot product in Thrust.
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>

float dot_product(const thrust::device_vector<float>& xs, const thrust::device_vector<float>& ys) {
  return thrust::inner_product(xs.begin(), xs.end(), ys.begin(), 0.0F);
}
