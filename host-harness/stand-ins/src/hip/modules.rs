//! Modules, functions and launches.

use super::{current, stream};
use crate::context::Status;
use crate::context::module::{self, Arguments};
use crate::ffi::{Handle, List, Out, Text};
use crate::machine::Shape;

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoad(module: Out<Handle>, path: Text) -> Status {
    Ok(module.set(module::load_file(current()?, path.get()?)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLoadData(module: Out<Handle>, image: usize) -> Status {
    Ok(module.set(module::load_at(current()?, image)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(module: Handle) -> Status {
    Ok(module::unload(module)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetFunction(function: Out<Handle>, module: Handle, name: Text) -> Status {
    Ok(function.set(module::function(module, name.get()?)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleGetGlobal(
    address: Out<u64>,
    size: Out<u64>,
    module: Handle,
    name: Text,
) -> Status {
    let global = module::global(module, name.get()?)?;
    address.offer(global.address);
    size.offer(global.size);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttribute(value: Out<i32>, attribute: u32, function: Handle) -> Status {
    Ok(value.set(module::attribute(function, attribute)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLaunchKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    dynamic_shared: u32,
    handle: Handle,
    each: List<List<u8>>,
    extra: List<usize>,
) -> Status {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let shape = Shape {
        grid,
        block,
        dynamic_shared,
    };
    Ok(module::launch(
        function,
        shape,
        &*stream(handle)?,
        Arguments { each, extra },
    )?)
}
