//! Functions that libomptarget or `cust` needs to find, and the simulator has no use for.

use crate::context::Status;
use crate::ffi::unsupported;

unsupported! {
    // Virtual memory and peer mappings.
    cuMemAddressReserve cuMemAddressFree cuMemCreate cuMemRelease cuMemMap cuMemUnmap
    cuMemSetAccess cuPointerGetAttribute cuMemAdvise cuMemPrefetchAsync
    cuCtxEnablePeerAccess cuImportExternalMemory cuExternalMemoryGetMappedBuffer
    cuDestroyExternalMemory
    // Arrays, textures and surfaces.
    cuMemAllocPitch cuMemcpy2D_v2 cuMemcpyAtoH_v2 cuMemcpyHtoA_v2 cuArray3DCreate_v2
    cuArray3DGetDescriptor_v2 cuArrayDestroy cuTexObjectCreate cuTexObjectDestroy
    cuTexObjectGetResourceDesc cuTexObjectGetResourceViewDesc cuSurfObjectCreate
    cuSurfObjectDestroy cuSurfObjectGetResourceDesc
    // Graphs, and compiling PTX.
    cuGraphCreate cuGraphDestroy cuGraphAddKernelNode cuGraphDebugDotPrint cuGraphGetEdges
    cuGraphGetNodes cuGraphKernelNodeGetParams cuGraphNodeGetType cuLinkCreate_v2
    cuLinkAddData_v2 cuLinkComplete cuLinkDestroy
    // Tuning.
    cuCtxGetCacheConfig cuCtxSetCacheConfig cuCtxGetSharedMemConfig cuCtxSetSharedMemConfig
    cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuOccupancyAvailableDynamicSMemPerBlock
}
